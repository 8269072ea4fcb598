package io.lowwater.config;

import java.io.IOException;
import java.io.Serializable;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How to reach a schema registry.
 *
 * @param url the root of its API, without a slash at the end
 * @param user empty if the registry needs no login
 */
public record RegistrySettings(String url, String user, Secret password) implements Serializable {
    private static final int HIGHEST_PORT = 65_535;

    private static final Setting<String> URL = new Setting<>(
            "schema-registry.url",
            "",
            "A [schema registry](schema-registry.md). With it, a message on any topic in the registry's framing is read "
                    + "by its Avro or JSON schema.",
            RegistrySettings::parseUrl);
    private static final Setting<String> USER =
            Setting.text("schema-registry.user", "", "The user or API key, for HTTP basic authentication.");
    private static final Setting<String> PASSWORD = Setting.text("schema-registry.password", "", "Its password.");
    private static final Setting<String> PASSWORD_FILE = Setting.text(
            "schema-registry.password-file",
            "",
            "A file with the password, read where the job is submitted, unless `schema-registry.password` is set.");
    static final List<Setting<?>> ALL = List.of(URL, USER, PASSWORD, PASSWORD_FILE);

    /** Returns null if no registry is set. */
    static @Nullable RegistrySettings of(SettingValues values) {
        for (Setting<String> password : List.of(PASSWORD, PASSWORD_FILE)) {
            requireWith(values, password, USER);
        }
        requireWith(values, USER, URL);
        String password = values.find(PASSWORD)
                .or(() -> values.find(PASSWORD_FILE).map(RegistrySettings::firstLine))
                .orElse("");
        return values.find(URL)
                .map(url -> new RegistrySettings(url, values.find(USER).orElse(""), new Secret(password)))
                .orElse(null);
    }

    private static void requireWith(SettingValues values, Setting<String> given, Setting<String> needed) {
        if (values.find(given).isPresent() && values.find(needed).isEmpty()) {
            throw new SettingsException(given.key() + " is set, so " + needed.key() + " needs a value");
        }
    }

    /** The URL appears in logs and messages, so it may hold no login. */
    private static String parseUrl(String text) {
        Setting.require(
                !text.contains("@"), "a URL without a login; give that in schema-registry.user and its password");
        Setting.require(
                text.matches("https?://([\\w.-]+|\\[[\\p{XDigit}:.]+])(:\\d{1,5})?(/[^?#,]*)?") && isUri(text),
                "one URL, as http://HOST:PORT or https://HOST:PORT/PATH");
        return text.replaceFirst("/+$", "");
    }

    private static boolean isUri(String text) {
        try {
            return new URI(text).toURL().getPort() <= HIGHEST_PORT;
        } catch (URISyntaxException | IOException e) {
            return false;
        }
    }

    private static String firstLine(String file) {
        try {
            return Files.readString(Path.of(file)).lines().findFirst().orElse("");
        } catch (IOException e) {
            throw new SettingsException(PASSWORD_FILE.key() + " names " + file + ", which cannot be read");
        }
    }
}
