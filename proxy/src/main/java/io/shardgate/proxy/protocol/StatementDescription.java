package io.shardgate.proxy.protocol;

import java.util.List;

/** What preparing a statement tells about it. */
public record StatementDescription(List<ColumnDefinition> parameters, List<ColumnDefinition> columns, int warnings) {}
