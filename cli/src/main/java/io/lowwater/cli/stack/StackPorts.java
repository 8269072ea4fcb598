package io.lowwater.cli.stack;

import io.lowwater.LowwaterException;
import io.lowwater.cli.support.Ports;
import io.lowwater.config.SettingsException;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The ports of a local stack. One that is not given is the usual one if that is free, and otherwise any. */
final class StackPorts {
    @Option(names = "--kafka-port", paramLabel = "PORT", description = "Default: 9092, if it is free.")
    private @Nullable Integer kafka;

    @Option(names = "--postgres-port", paramLabel = "PORT", description = "Default: 5432, if it is free.")
    private @Nullable Integer postgres;

    @Option(
            names = "--flink-port",
            paramLabel = "PORT",
            description = "The port of Flink's web UI. Default: 8081, if it is free.")
    private @Nullable Integer flink;

    /** The ports as they have been chosen. */
    record Chosen(int kafka, int postgres, int flink) {
        static Chosen any() {
            return new Chosen(Ports.any(), Ports.any(), Ports.any());
        }
    }

    Chosen choose() {
        Chosen chosen = new Chosen(
                choose("--kafka-port", kafka, 9092),
                choose("--postgres-port", postgres, 5432),
                choose("--flink-port", flink, 8081));
        if (IntStream.of(chosen.kafka, chosen.postgres, chosen.flink).distinct().count() < 3) {
            throw new SettingsException("give Kafka, PostgreSQL and Flink a port each");
        }
        return chosen;
    }

    private static int choose(String flag, @Nullable Integer given, int usual) {
        if (given == null) {
            return Ports.isFree(usual) ? usual : Ports.any();
        }
        if (given < 1 || given > 0xFFFF) {
            throw new SettingsException(flag + " takes 1 to 65535");
        }
        if (!Ports.isFree(given)) {
            throw new LowwaterException("port " + given + " is taken; give " + flag + " another");
        }
        return given;
    }
}
