package io.lowwater.config;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The {@code --config} and {@code --set} options of every command and job, and the order in which sources apply. */
public final class SettingsOptions {
    private static final String CONFIG_VARIABLE = "LOWWATER_CONFIG";
    private static final String KAFKA_VARIABLES = "LOWWATER_KAFKA_PROPERTIES_";

    /** Variables that are no settings. */
    private static final Set<String> RESERVED = Set.of(CONFIG_VARIABLE, "LOWWATER_JAVA_OPTS", "LOWWATER_LOG");

    /** What Kubernetes gives every pod for a Service whose name starts with {@code lowwater}, as {@code NAME=VALUE}. */
    private static final Pattern KUBERNETES_SERVICE = Pattern.compile("\\w+_SERVICE_(HOST|PORT(_\\w+)?)=.*"
            + "|\\w+_PORT_\\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?=.*"
            + "|\\w+_PORT=(tcp|udp|sctp)://.*");

    @Option(names = "--config", paramLabel = "FILE", description = "YAML settings file (default: $LOWWATER_CONFIG).")
    private @Nullable Path file;

    @Option(names = "--set", paramLabel = "KEY=VALUE", description = "Overrides one setting. May be repeated.")
    private Map<String, String> overrides = new LinkedHashMap<>();

    public Settings load() {
        return Settings.of(given(System.getenv()));
    }

    /** What the user set: the file, overridden by the environment, overridden by {@code --set}. */
    public Map<String, String> given(Map<String, String> environment) {
        Map<String, String> given = new TreeMap<>();
        String named = environment.getOrDefault(CONFIG_VARIABLE, "");
        if (file != null || !named.isEmpty()) {
            given.putAll(SettingsFile.read(file != null ? file : Path.of(named)));
        }
        environment.forEach((variable, value) -> {
            if (variable.startsWith("LOWWATER_")
                    && !RESERVED.contains(variable)
                    && !KUBERNETES_SERVICE.matcher(variable + "=" + value).matches()) {
                given.put(keyOf(variable), value);
            }
        });
        given.putAll(overrides);
        return given;
    }

    private static String keyOf(String variable) {
        if (variable.startsWith(KAFKA_VARIABLES)) {
            String property = variable.substring(KAFKA_VARIABLES.length());
            return KafkaSettings.PROPERTIES + property.toLowerCase(Locale.ROOT).replace('_', '.');
        }
        Map<String, String> keys = Settings.all().stream().collect(Collectors.toMap(Setting::variable, Setting::key));
        String key = NamedSettings.keyOf(variable).orElse(keys.get(variable));
        if (key == null) {
            throw new SettingsException("unknown variable " + variable + "; the nearest valid one is "
                    + Spelling.nearest(variable, List.copyOf(keys.keySet())));
        }
        return key;
    }
}
