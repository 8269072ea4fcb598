package io.lowwater.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.lowwater.cli.testing.Cli;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class TraceTest {
    @Test
    void theReadingsExampleFiresCorrectsAndEndsLate() throws IOException {
        assertThat(events(
                        Cli.run("trace", "sensors", "../examples/late-readings.csv", "--json"),
                        "min_temperature",
                        "min_at"))
                .containsExactly(
                        "5 result 34.9 2019-01-17T09:43:29Z",
                        "6 result 34.2 2019-01-17T09:43:26Z",
                        "7 result 34.2 2019-01-17T09:43:26Z",
                        "8 result 31.0 2019-01-17T09:43:31Z",
                        "9 result 31.9 2019-01-17T09:43:23Z",
                        "11 late");
    }

    @Test
    void theOrdersExampleGivesItsPairsStepByStep() throws IOException {
        assertThat(events(Cli.run("trace", "orders", "../examples/late-orders.jsonl", "--json"), "line_id"))
                .containsExactly(
                        "2 pair a",
                        "3 pair b",
                        "4 pair a",
                        "4 pair b",
                        "6 pair a",
                        "6 pair b",
                        "7 pair c",
                        "8 settled",
                        "8 pair a",
                        "8 pair b",
                        "9 late");
    }

    @Test
    void plainWordsSayWhyAReadingWasLate() {
        assertThat(Cli.run("trace", "sensors", "../examples/late-readings.csv")
                        .ok()
                        .out())
                .contains("[09:43:15, 09:43:30) expired when the watermark reached 09:44:29.999");
    }

    @Test
    void eachSocketIsOneInputOfBareLines() throws IOException {
        try (ServerSocket orders = serve("1001,ann,6\n");
                ServerSocket lines = serve("1001,a,7\n")) {
            Cli trace = Cli.run(
                    "trace",
                    "orders",
                    "--json",
                    "--socket=127.0.0.1:" + orders.getLocalPort(),
                    "--socket=127.0.0.1:" + lines.getLocalPort());
            assertThat(events(trace, "order_id", "user_id", "line_id")).containsExactly("1 pair 1001 ann a");
        }
    }

    private static ServerSocket serve(String text) throws IOException {
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        CompletableFuture.runAsync(() -> {
            try (Socket client = server.accept()) {
                client.getOutputStream().write(text.getBytes(UTF_8));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        return server;
    }

    private static List<String> events(Cli trace, String... fields) throws IOException {
        List<String> events = new ArrayList<>();
        for (String line : trace.ok().lines()) {
            JsonNode event = new ObjectMapper().readTree(line);
            StringBuilder text = new StringBuilder(
                    event.get("line") + " " + event.get("event").asText());
            for (String field : fields) {
                text.append(event.has(field) ? " " + event.get(field).asText() : "");
            }
            if (!event.get("event").asText().matches("watermark|expired")) {
                events.add(text.toString());
            }
        }
        return events;
    }
}
