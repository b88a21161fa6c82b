package io.shardgate.integration.benchmark;

import io.shardgate.integration.rig.Resources;
import java.util.List;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The command behind {@code ./benchmark features}. */
@Command(
        name = "features",
        description = "Times reads, joins, writes and streams of several sizes, one client at a time.",
        showDefaultValues = true,
        sortOptions = false)
final class FeatureBenchmark implements Runnable {
    @Option(names = "--only", description = "A regular expression that finds the features' names.")
    Pattern only = Pattern.compile("");

    @Mixin
    Rounds rounds = new Rounds(1, 1);

    @Mixin
    StageOptions stageOptions = new StageOptions();

    @Override
    public void run() {
        rounds.check();
        List<Feature> features = new Features()
                .all().stream()
                        .filter(feature -> only.matcher(feature.description()).find())
                        .toList();
        if (features.isEmpty()) {
            throw new IllegalArgumentException("--only finds no feature: " + only);
        }
        try (Resources resources = new Resources()) {
            Stage stage = stageOptions.start(resources, Shop.VSCHEMA);
            for (Target target : stage.targets()) {
                System.err.println("Loading " + target.name());
                Shop.load(target);
            }
            System.out.printf("%s; %s%n%n", stage, rounds);
            for (Feature feature : features) {
                stage.targets().forEach(target -> rounds.warmUp(feature, target, 1));
                Table table = new Table(rounds.measure(feature, stage.targets(), 1));
                System.out.print(feature.equals(features.getFirst()) ? table.lineHeading() : "");
                System.out.print(table.line(feature.description()));
            }
            System.out.print("\n" + stage.peakMemory());
        }
    }
}
