package io.shardgate.routing.sql.splice;

import java.util.ArrayList;
import java.util.List;

/**
 * A statement ready to send.
 *
 * @param parameters for each of its {@code ?}, the position of that parameter in the client's statement
 */
public record ShardSql(byte[] text, int[] parameters) {
    public <T> List<T> select(List<T> clientParameters) {
        List<T> selected = new ArrayList<>(parameters.length);
        for (int position : parameters) {
            selected.add(clientParameters.get(position));
        }
        return selected;
    }
}
