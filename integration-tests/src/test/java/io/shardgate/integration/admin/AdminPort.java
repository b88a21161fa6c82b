package io.shardgate.integration.admin;

import io.shardgate.integration.rig.Endpoint;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;

/** A proxy's admin port, on a free loopback port. */
public record AdminPort(String address) {
    private static final HttpClient CLIENT = HttpClient.newHttpClient();

    public AdminPort() {
        this(Endpoint.LOOPBACK + ":" + Endpoint.freePort());
    }

    String url(String path) {
        return "http://" + address + path;
    }

    HttpResponse<String> send(String method, String path) {

        HttpRequest request = HttpRequest.newBuilder(URI.create(url(path)))
                .method(method, HttpRequest.BodyPublishers.noBody())
                .timeout(Duration.ofSeconds(30))
                .build();
        return CLIENT.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join();
    }

    public String get(String path) {
        return send("GET", path).body();
    }

    /** Zero for a series that has not appeared yet. */
    double metric(String series) {
        String prefix = "shardgate_" + series.replace('\'', '"') + " ";
        return get("/metrics")
                .lines()
                .filter(line -> line.startsWith(prefix))
                .mapToDouble(line -> Double.parseDouble(line.substring(prefix.length())))
                .sum();
    }

    /** The paths of the pages that show each listed shape's plan. */
    List<String> planPaths() {
        return Pattern.compile("href=\"(\\?shape=\\d+)")
                .matcher(get("/"))
                .results()
                .map(link -> "/" + link.group(1))
                .toList();
    }
}
