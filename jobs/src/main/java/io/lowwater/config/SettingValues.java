package io.lowwater.config;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The text given for each key, read through the key's parser. */
final class SettingValues {
    private final Map<String, String> given;

    SettingValues(Map<String, String> given) {
        this.given = given;
    }

    <T> T get(Setting<T> setting) {
        return find(setting).orElseThrow(() -> new SettingsException(setting.key() + " needs a value"));
    }

    <T> Optional<T> find(Setting<T> setting) {
        String text = given.getOrDefault(setting.key(), setting.fallback());
        try {
            return text.isEmpty()
                    ? Optional.empty()
                    : Optional.of(setting.parser().apply(text));
        } catch (IllegalArgumentException e) {
            // A URL may hold a password, and a program is too long to show.
            String shown = setting.key().matches(".*\\.(url|transform)") ? "" : " '" + text.strip() + "'";
            throw new SettingsException(setting.key() + " has the bad value" + shown + ": " + e.getMessage());
        }
    }

    /** The password that is given, or else the first line of the file that is. It is empty if neither is. */
    Secret password(Setting<String> password, Setting<String> file) {
        return find(password)
                .map(Secret::new)
                .or(() -> find(file).map(name -> Secret.inFile(Path.of(name), file.key())))
                .orElse(new Secret(""));
    }

    /** The entries whose keys start with the prefix, without it. */
    Map<String, String> under(String prefix) {
        Map<String, String> entries = new TreeMap<>();
        given.forEach((key, value) -> {
            if (key.startsWith(prefix)) {
                entries.put(key.substring(prefix.length()), value);
            }
        });
        return entries;
    }

    /** The names that follow the prefix in some key, sorted. */
    List<String> namesUnder(String prefix) {
        return under(prefix).keySet().stream()
                .map(key -> key.replaceFirst("\\..*", ""))
                .distinct()
                .sorted()
                .toList();
    }
}
