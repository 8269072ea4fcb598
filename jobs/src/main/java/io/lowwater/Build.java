package io.lowwater;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Objects;

/** The Flink that this jar is for. The deployment scripts run this class, with no Flink on the class path. */
public final class Build {
    private Build() {}

    public static void main(String[] args) {
        System.out.println(flinkVersion());
    }

    /** Refuses a cluster of the other major version, on which the connectors would fail obscurely. */
    static void checkFits(String clusterVersion) {
        String built = flinkVersion();
        if (clusterVersion.matches("\\d+\\..*") && clusterVersion.charAt(0) != built.charAt(0)) {
            throw new LowwaterException("this jar is for Flink " + built + ", but the cluster runs " + clusterVersion
                    + "; build it with: mvn package -DskipTests" + (built.startsWith("2") ? " -Pflink-1.20" : ""));
        }
    }

    private static String flinkVersion() {
        try (InputStream in = Objects.requireNonNull(Build.class.getResourceAsStream("flink-version"))) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8).strip().replaceFirst("\\.\\d+$", "");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
