package io.shardgate.vschema.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.vschema.ColumnVindex;
import io.shardgate.vschema.Keyspace;
import io.shardgate.vschema.LookupVindex;
import io.shardgate.vschema.Resolution;
import io.shardgate.vschema.Shard;
import io.shardgate.vschema.Table;
import io.shardgate.vschema.TableName;
import io.shardgate.vschema.VSchema;
import io.shardgate.vschema.range.KeyspaceId;
import io.shardgate.vschema.yaml.ConfigException;
import io.shardgate.vschema.yaml.YamlNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VSchemaLoaderTest {
    private static final String SHOP = """
      sharded: true
      vindexes:
        hash: {type: hash}
        by_email:
          type: lookup_hash_unique
          params: {table: main.email_index, from: email, to: id, ignore_nulls: "true", read_lock: none}
          owner: customer
      tables:
        customer:
          columnVindexes: [{column: id, name: hash, type: hash, vindex: null}, {column: email, name: by_email}]
          autoIncrement: {column: id, sequence: ids}
          guaranteed_unique: [token]
          columns: [{name: id, type: INT64, nullable: false}]
        country: {type: reference, source: main.country}
        settings: {pinned: "80"}
      """;
    private static final String MAIN = "tables: {ids: {type: sequence}, country: {}, settings: {}}";

    private static YamlNode yaml(String text) {
        return YamlNode.parse(text, Path.of("v.yaml"));
    }

    private static VSchemaLoader loader(String shop, String main) {
        return new VSchemaLoader()
                .addKeyspace("shop", yaml(shop), yaml("[80-, -80]").list())
                .addKeyspace("main", yaml(main), List.of(yaml("0")));
    }

    private static String found(Resolution resolution) {
        return ((Resolution.Found) resolution).table().name().toString();
    }

    @Test
    void loadsShardsAndTables() {
        Keyspace shop = loader(SHOP, MAIN).load().keyspace("shop").orElseThrow();
        assertThat(shop.shards()).extracting(Shard::name).containsExactly("-80", "80-");
        assertThat(shop.tables().values())
                .extracting(Table::kind)
                .containsExactly(Table.Kind.REFERENCE, Table.Kind.SHARDED, Table.Kind.PINNED);
        Table customer = shop.table("customer").orElseThrow();
        assertThat(customer.columnVindexes()).extracting(ColumnVindex::owned).containsExactly(false, true);
        assertThat(customer.autoIncrement()).isEqualTo(new Table.AutoIncrement("id", new TableName("main", "ids")));
        assertThat(customer.guaranteedUnique()).containsExactly("token");
    }

    @Test
    void splittingAShardLeavesTheOthersTheSameKeys() {
        Keyspace before = shopWith("[-40, 40-80, 80-]");
        Keyspace after = shopWith("[80-, 40-80, 20-40, -20]");
        Set<Shard> known = new HashSet<>(before.shards());
        assertThat(after.shards())
                .filteredOn(known::contains)
                .extracting(Shard::name)
                .containsExactly("40-80", "80-");
        Shard last = before.shards().getLast();
        assertThat(before.indexOf(last)).isEqualTo(2);
        assertThat(after.indexOf(last)).isEqualTo(3);
    }

    @ParameterizedTest
    @CsvSource({
        "ignore_nulls, write_only",
        "[token], [id]",
        "pinned: \"80\", pinned: \"40\"",
        "type: hash, type: xxhash"
    })
    void aVschemaIsTheSameOnlyIfNothingHasChanged(String before, String after) {
        VSchema running = loader(SHOP, MAIN).load();
        assertThat(running.isSameAs(loader(SHOP, MAIN).load())).isTrue();
        assertThat(running.isSameAs(loader(SHOP.replace(before, after), MAIN).load()))
                .isFalse();
    }

    private static Keyspace shopWith(String shards) {
        return new VSchemaLoader()
                .addKeyspace("shop", yaml("sharded: true"), yaml(shards).list())
                .load()
                .keyspace("shop")
                .orElseThrow();
    }

    @Test
    void describesLookups() {
        LookupVindex lookup = (LookupVindex) loader(SHOP, MAIN)
                .load()
                .keyspace("shop")
                .orElseThrow()
                .vindexes()
                .get("by_email");
        assertThat(lookup.flags()).containsExactly(LookupVindex.Flag.IGNORE_NULLS);
        assertThat(lookup.readLock()).isEqualTo(LookupVindex.ReadLock.NONE);
        assertThat(lookup.cost()).isEqualTo(10);
        KeyspaceId id = KeyspaceId.parse("166b40b44aba4bd6");
        assertThat(lookup.storedTo(id)).asString().isEqualTo("1");
        assertThat(lookup.keyspaceIdOf("1".getBytes(UTF_8))).isEqualTo(id);
    }

    @Test
    void resolvesNames() {
        VSchema vschema = loader(SHOP, MAIN).load();
        assertThat(found(vschema.resolve(null, "customer", null, false))).isEqualTo("shop.customer");
        assertThat(found(vschema.resolve(null, "country", null, false))).isEqualTo("main.country");
        assertThat(found(vschema.resolve("main", "unlisted", "shop", false))).isEqualTo("main.unlisted");
        assertThat(vschema.resolve(null, "settings", null, false))
                .isEqualTo(new Resolution.Ambiguous(List.of("main", "shop")));
        assertThat(vschema.resolve(null, "Customer", "shop", false)).isInstanceOf(Resolution.UnknownTable.class);
        assertThat(vschema.resolve("other", "customer", "shop", false)).isInstanceOf(Resolution.UnknownKeyspace.class);
        assertThat(vschema.resolve(null, "unlisted", null, false)).isInstanceOf(Resolution.NoKeyspace.class);
        VSchema explicit =
                loader(SHOP, MAIN + "\nrequire_explicit_routing: true").load();
        assertThat(found(explicit.resolve(null, "settings", null, false))).isEqualTo("shop.settings");
    }

    @Test
    void followsRoutingRules() {
        VSchema vschema = loader(SHOP, MAIN).addRoutingRules(yaml("""
        rules:
          - {from_table: main.people, to_tables: [shop.customer]}
          - {from_table: main.people@replica, to_tables: [main.archive]}
          - {from_table: settings, to_tables: []}
        """)).load();
        assertThat(found(vschema.resolve(null, "people", "main", false))).isEqualTo("shop.customer");
        assertThat(found(vschema.resolve(null, "people", "main", true))).isEqualTo("main.archive");
        assertThat(vschema.resolve(null, "settings", null, false)).isInstanceOf(Resolution.Disabled.class);
    }

    @Test
    void takesItsKeyspaceFromAFileOfTheWholeCluster(@TempDir Path directory) throws IOException {
        Files.writeString(directory.resolve("all.json"), """
        {"keyspaces": {"main": {}}, "mirrorRules": {"rules": []},
         "routingRules": {"rules": [{"fromTable": "old", "toTables": ["main.new"]}]}}
        """);
        YamlNode path = YamlNode.parse("all.json", directory.resolve("config.yaml"));
        assertThat(found(new VSchemaLoader()
                        .addKeyspace("main", path, List.of(yaml("0")))
                        .load()
                        .resolve(null, "old", null, false)))
                .isEqualTo("main.new");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
      {type: hash}     | {type: hsah}      | v.yaml:3: 'type' cannot be 'hsah'. Did you mean 'hash'?
      name: hash       | name: hush        | v.yaml:10: the vindex 'hush' is not under 'vindexes' of keyspace 'shop'. Did you mean 'hash'?
      name: hash       | name: by_email    | v.yaml:10: 'by_email' is owned by its table
      owner: customer  | owner: customers  | v.yaml:4: the owner 'customers'
      sequence: ids    | sequence: country | v.yaml:11: shop.country is not a sequence
      main.country     | mian.country      | v.yaml:14: there is no keyspace 'mian'. Did you mean 'main'?
      {pinned: "80"}   | {}                | v.yaml:15: table 'settings' has no primary vindex
      {pinned: "80"}   | {type: sequence}  | v.yaml:15: a sequence must live on one shard
      sharded: true    | sharded: false    | v.yaml:1: keyspace 'shop' has several shards but is not sharded
      """)
    void reportsMistakes(String right, String wrong, String message) {
        assertThatThrownBy(() -> loader(SHOP.replace(right, wrong), MAIN).load())
                .isInstanceOf(ConfigException.class)
                .hasMessageStartingWith(message);
    }

    @Test
    void refusesBehaviourItDoesNotHave() {
        assertThatThrownBy(
                        () -> loader(SHOP + "foreign_key_mode: managed", MAIN).load())
                .hasMessageContaining("foreign keys across shards");
        assertThatThrownBy(() -> loader(SHOP, "{keyspaces: {main: {}}, mirror_rules: {rules: [{}]}}"))
                .hasMessageContaining("does not apply them");
    }

    @Test
    void reportsAGapAtTheShardBesideIt() {
        VSchemaLoader loader = new VSchemaLoader()
                .addKeyspace("shop", yaml("sharded: true"), yaml("- -40\n- 80-").list());
        assertThatThrownBy(loader::load)
                .hasMessageStartingWith("v.yaml:2: in keyspace 'shop', the shards leave a gap: none holds 40-80");
    }
}
