package io.lowwater.cli.manual;

import io.lowwater.config.Setting;
import io.lowwater.config.Settings;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Writes the tables of docs/settings.md from the code's settings. What several streams or sources have alike is listed once. */
public final class SettingsTables {
    private static final String DECLARED_STREAM = "streams.NAME.";
    private static final String ANY_STREAM = "^(orders(\\.lines|\\.payments)?|streams\\.NAME|dimensions\\.NAME)\\.";
    private static final String SOURCE = "sensors.sources.NAME.";

    private SettingsTables() {}

    public static String markdown() {
        Map<String, List<Setting<?>>> sections = Settings.all().stream()
                .collect(Collectors.groupingBy(SettingsTables::section, Collectors.<Setting<?>>toList()));
        return "## For every pipeline\n\n" + table(sections.get("common"))
                + "\n## For a fleet\n\n" + table(sections.get("fleet"))
                + "\nUnder `sensors.sources.NAME`, a source can override "
                + sections.get("source").stream()
                        .map(setting -> "`" + setting.key().substring(SOURCE.length()) + "`")
                        .collect(Collectors.joining(", "))
                + ".\n\n## For a shop\n\n" + table(sections.get("shop"))
                + "\nSTREAM stands for `orders`, `orders.lines`, `orders.payments`, `streams.NAME` or `dimensions.NAME`.\n\n"
                + table(sections.get("stream").stream()
                                .filter(setting -> setting.key().startsWith(DECLARED_STREAM))
                                .toList())
                        .replace("`" + DECLARED_STREAM, "`STREAM.");
    }

    private static String section(Setting<?> setting) {
        String key = setting.key();
        if (key.startsWith("sensors.")) {
            return key.startsWith(SOURCE) && setting.description().startsWith("Overrides") ? "source" : "fleet";
        }
        if (isAlikeForAllStreams(setting)) {
            return "stream";
        }
        return key.matches("(orders|streams|joins|dimensions|source)\\..*") ? "shop" : "common";
    }

    /** Whether all five kinds of stream have this key without a default, and a declared stream describes it in the same words. */
    private static boolean isAlikeForAllStreams(Setting<?> setting) {
        String name = setting.key().replaceFirst(ANY_STREAM, "");
        List<Setting<?>> siblings = Settings.all().stream()
                .filter(other -> other.key().matches(ANY_STREAM + Pattern.quote(name))
                        && other.fallback().isEmpty())
                .collect(Collectors.<Setting<?>>toList());
        return siblings.size() == 5
                && siblings.contains(setting)
                && siblings.stream()
                        .anyMatch(other -> other.key().startsWith(DECLARED_STREAM)
                                && other.description()
                                        .equals(setting.description()
                                                .replaceAll("the (orders|lines|payments)\\b", "the records")));
    }

    private static String table(List<Setting<?>> settings) {
        return settings.stream()
                .map(setting -> "| `%s` | %s | %s |\n"
                        .formatted(
                                setting.key(),
                                setting.fallback().isEmpty() ? "" : "`" + setting.fallback() + "`",
                                setting.description()))
                .collect(Collectors.joining("", "| Key | Default | Meaning |\n|---|---|---|\n", ""));
    }
}
