package io.shardgate.proxy.app.init;

import io.shardgate.routing.support.Lists;
import io.shardgate.vschema.VSchema;
import io.shardgate.vschema.load.VSchemaLoader;
import io.shardgate.vschema.yaml.YamlNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A proposal for sharding a source database.
 *
 * @param files the text of each generated file, by name
 * @param homes one line for each table, saying where it is placed
 * @param refusals what the proxy would refuse, and what the generated schema has instead
 */
public record Proposal(Map<String, String> files, List<String> homes, List<String> refusals, List<String> cautions) {
    public static Proposal of(SourceDatabase source, Layout layout) throws IOException {
        SourceSchema sourceSchema = SourceSchema.of(source, layout.keyspace());
        Map<String, TablePlacement> homes = ChoosePlacements.of(sourceSchema, layout.shardCount());
        String vschema = ConfigText.vschema(sourceSchema, homes);
        SchemaScript schema = new SchemaScript(sourceSchema, load(vschema, layout));
        return new Proposal(
                new TreeMap<>(Map.of(
                        "shardgate.yaml",
                        ConfigText.config(layout),
                        layout.vschemaFile(),
                        vschema,
                        "schema.sql",
                        schema.text())),
                Lists.map(homes.entrySet(), home -> home.getKey() + ": " + describe(home.getValue())),
                schema.refusals(),
                schema.cautions());
    }

    private static VSchema load(String vschema, Layout layout) {
        Path file = Path.of(layout.vschemaFile());
        List<YamlNode> shards = Lists.map(layout.shardNames(), name -> YamlNode.parse(ConfigText.scalar(name), file));
        return new VSchemaLoader()
                .addKeyspace(layout.keyspace(), YamlNode.parse(vschema, file), shards)
                .load();
    }

    private static String describe(TablePlacement home) {
        return switch (home) {
            case TablePlacement.Sharded sharded -> "sharded by " + sharded.column();
            case TablePlacement.EveryShard copied -> "copied to every shard";
            case TablePlacement.FirstShard whole -> "whole on the first shard";
        };
    }
}
