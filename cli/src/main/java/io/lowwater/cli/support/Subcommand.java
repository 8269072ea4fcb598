package io.lowwater.cli.support;

import io.lowwater.LowwaterException;
import io.lowwater.cli.kafka.Outgoing;
import io.lowwater.cli.term.Text;
import io.lowwater.config.Durations;
import io.lowwater.config.EpochUnit;
import io.lowwater.config.Settings;
import io.lowwater.config.SettingsException;
import io.lowwater.config.SettingsOptions;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

/** What every command has: the settings, a stream for results and one for everything else. */
public abstract class Subcommand implements Callable<Integer> {
    @Mixin
    protected SettingsOptions options;

    @Spec
    private CommandSpec spec;

    /** Reads a flag's duration as the settings do. */
    public static final class DurationConverter implements ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            try {
                Duration duration = Durations.parse(text);
                if (duration.isNegative()) {
                    throw new TypeConversionException("it must not be negative");
                }
                return duration;
            } catch (IllegalArgumentException e) {
                throw new TypeConversionException(String.valueOf(e.getMessage()));
            }
        }
    }

    protected final CommandSpec spec() {
        return spec;
    }

    protected final PrintWriter out() {
        return spec.commandLine().getOut();
    }

    protected final PrintWriter err() {
        return spec.commandLine().getErr();
    }

    protected final void note(String text) {
        err().println(Text.oneLine(text));
    }

    /** Prints a message instead of sending it. */
    protected final void print(Outgoing message) {
        out().println(Text.safeJson(new String(message.value(), StandardCharsets.UTF_8)));
        checkOutput();
    }

    protected final void checkOutput() {
        if (out().checkError()) {
            throw new LowwaterException("cannot write the output; it is closed, or its disk is full");
        }
    }

    /** Reads a flag's time as a record's is read. */
    protected static long time(String flag, String text, Settings settings) {
        try {
            return EpochUnit.AUTO.times(settings.timeZone()).parse(text);
        } catch (IllegalArgumentException e) {
            throw new SettingsException(flag + " is '" + text + "'; " + e.getMessage());
        }
    }

    /** Reads the flags {@code --from} and {@code --to}, of which either may be absent. */
    protected static Range range(@Nullable String from, @Nullable String to, Settings settings) {
        Range range = new Range(
                from == null ? Range.ALL.from() : time("--from", from, settings),
                to == null ? Range.ALL.to() : time("--to", to, settings));
        require(range.from() < range.to(), "--from must come before --to");
        return range;
    }

    protected static void require(boolean condition, String usage) {
        if (!condition) {
            throw new SettingsException(usage);
        }
    }
}
