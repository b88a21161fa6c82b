package io.shardgate.integration.admin;

import static org.assertj.core.api.Assertions.assertThat;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.Program;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("installed")
class StatusPageTest {
    private static final AdminPort ADMIN = new AdminPort();

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("shown", "a", "b")
                    .with(
                            "CREATE TABLE a (id INT PRIMARY KEY, k INT)",
                            "CREATE TABLE b (id INT PRIMARY KEY, k INT)",
                            "INSERT INTO a VALUES (1, 1), (4, 4)"))
            .set("admin", ADMIN.address());

    @Test
    void aBrowserShowsRangesShapesAndAPlanWithSqlAsText(@TempDir Path profile) throws IOException {
        CLUSTER.proxy()
                .execute(
                        "shown",
                        "SELECT /*+ REDISTRIBUTE(a b) */ a.id AS `\"><img src=x><script>1</script>` FROM a JOIN b ON a.k = b.k");
        String path = ADMIN.planPaths().stream()
                .filter(link -> ADMIN.get(link).contains("Exchange (tier 3)"))
                .findFirst()
                .orElseThrow();
        Path picture = profile.resolve("page.png");

        List<String> command = List.of(
                "chromium",
                "--headless",
                // The sandbox starts neither as root nor on GitHub's runners, and the only page is our own.
                "--no-sandbox",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--user-data-dir=" + profile,
                "--window-size=1280,1400",
                "--screenshot=" + picture,
                "--dump-dom",
                ADMIN.url(path));
        // Without attributes' values, in which a browser may print < as it is.
        String document =
                Program.run(command, Duration.ofMinutes(2)).successText().replaceAll(" title=\"[^\"]*\"", "");

        assertThat(document)
                .contains("&lt;img src=x&gt;&lt;script&gt;", "<b>-40</b>", "<b>c0-</b>", "class=\"tier exchange\"")
                .doesNotContain("<img", "<script", "Content Security Policy");
        assertThat(document)
                .containsPattern(
                        "(?s)<b>Exchange \\(tier 3\\)</b>.*<ul><li><div class=\"node\"><b>Result.*<ul><li><div class=\"node\"><b>Redistribute");
        assertThat(ImageIO.read(picture.toFile()).getWidth()).isEqualTo(1280);
    }
}
