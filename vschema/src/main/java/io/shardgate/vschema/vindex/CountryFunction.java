package io.shardgate.vschema.vindex;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shardgate.vschema.range.Destination;
import io.shardgate.vschema.yaml.YamlMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** {@code region_json}, over (id, country): a {@link RegionFunction} of the country's region. */
record CountryFunction(Map<String, Long> regions, Input countryInput, RegionFunction layout) implements VindexFunction {
    static CountryFunction create(YamlMap params) {
        Map<String, Long> regions = new HashMap<>();
        for (YamlMap.Entry country :
                params.required("region_map").readFile().map().entries()) {
            regions.put(country.name(), country.value().longInteger(0, Long.MAX_VALUE));
        }
        long distinctCodes = regions.keySet().stream()
                .filter(name -> name.matches("[ -~]*"))
                .map(name -> name.strip().toLowerCase(Locale.ROOT))
                .distinct()
                .count();
        Input countryInput = distinctCodes == regions.size() ? Input.CODE : Input.BYTES;
        return new CountryFunction(Map.copyOf(regions), countryInput, RegionFunction.create(params));
    }

    @Override
    public List<Input> inputs() {
        return List.of(Input.INTEGER, countryInput);
    }

    @Override
    public Destination map(List<Key> leadingKeys) {
        Long region = regions.get(new String(leadingKeys.get(1).bytes(), UTF_8));
        return region == null
                ? Destination.NONE
                : layout.map(List.of(new Key.Whole(region, false), leadingKeys.getFirst()));
    }
}
