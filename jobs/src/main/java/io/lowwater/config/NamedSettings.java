package io.lowwater.config;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Matches keys and variables against the settings in whose key a part in capitals stands for a name of the user's, such as a measure or a join. */
final class NamedSettings {
    private static final Pattern PLACEHOLDER = Pattern.compile("[A-Z]+");

    /** A variable does not show where a name ends, so the key with the most text of its own is tried first. */
    private static final List<String> LISTED = Settings.all().stream()
            .map(Setting::key)
            .filter(key -> PLACEHOLDER.matcher(key).find())
            .sorted(Comparator.comparing((String key) -> !key.matches(".*[A-Z]"))
                    .thenComparingInt(key -> -key.length()))
            .toList();

    private static final List<String> DECLARING = List.of(
            "sensors.measures.NAME.field", "sensors.sources.NAME.topic", "streams.NAME.topic", "dimensions.NAME.topic");

    private NamedSettings() {}

    static boolean isListed(String key) {
        return LISTED.stream().anyMatch(listed -> matches(listed, key));
    }

    /** If the key ends in the name of a measure, a source, a stream or a dimension, the setting whose default declares that. */
    static Optional<String> declaring(String key) {
        return DECLARING.stream()
                .filter(listed -> matches(listed.substring(0, listed.lastIndexOf('.')), key))
                .map(listed -> key + listed.substring(listed.lastIndexOf('.')))
                .findAny();
    }

    private static boolean matches(String listed, String key) {
        return key.matches(PLACEHOLDER.matcher(listed.replace(".", "\\.")).replaceAll("[^.]+"));
    }

    /** The key that an environment variable sets, with the user's names in lower case. */
    static Optional<String> keyOf(String variable) {
        for (String listed : LISTED) {
            Matcher names = Pattern.compile(
                            "lowwater_" + listed.replaceAll("[.-]", "_").replaceAll("[A-Z]+", "(.+?)"))
                    .matcher(variable.toLowerCase(Locale.ROOT));
            if (names.matches()) {
                String key = listed;
                for (int i = 1; i <= names.groupCount(); i++) {
                    key = PLACEHOLDER.matcher(key).replaceFirst(Matcher.quoteReplacement(names.group(i)));
                }
                return Optional.of(key);
            }
        }
        return Optional.empty();
    }
}
