package io.shardgate.routing.plan.explain;

import io.shardgate.routing.support.Lists;
import java.util.ArrayList;
import java.util.List;

/** A node of the tree that EXPLAIN prints: a line of text, and the nodes indented under it. */
public record Outline(String text, List<Outline> children) {
    public Outline(String text, Outline... children) {
        this(text, List.of(children));
    }

    public Outline plus(List<Outline> more) {
        return new Outline(text, Lists.concat(children, more));
    }

    /** As a tree in plain ASCII, which every client character set has. */
    public List<String> lines() {
        List<String> lines = new ArrayList<>(List.of(text.strip().replaceAll("\\s*\\R\\s*", " ")));
        for (int index = 0; index < children.size(); index++) {
            List<String> child = children.get(index).lines();
            String rail = index < children.size() - 1 ? "|  " : "   ";
            lines.add("+- " + child.getFirst());
            child.stream().skip(1).forEach(line -> lines.add(rail + line));
        }
        return lines;
    }
}
