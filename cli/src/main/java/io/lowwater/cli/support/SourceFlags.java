package io.lowwater.cli.support;

import io.lowwater.config.Secret;
import io.lowwater.config.SettingsException;
import io.lowwater.config.SourceSettings;
import io.lowwater.config.SourceUrl;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Reads the flags that name a source database. */
public final class SourceFlags {
    private SourceFlags() {}

    /** The URL of {@code --source}, or where that is empty the one of the settings. A password in the file goes before any other. */
    public static SourceUrl url(SourceSettings settings, String flag, @Nullable Path passwordFile) {
        SourceUrl url;
        try {
            url = flag.isEmpty()
                    ? settings.url()
                            .orElseThrow(
                                    () -> new SettingsException("--source needs a URL, since source.url is not set"))
                    : settings.withLogin(SourceUrl.parse(flag));
        } catch (IllegalArgumentException e) {
            throw new SettingsException("--source is another kind of URL; " + e.getMessage());
        }
        return passwordFile == null
                ? url
                : url.with(
                        "password",
                        Secret.inFile(passwordFile, "--source-password-file").reveal());
    }
}
