package io.lowwater.cli.verify.source;

import io.lowwater.config.SettingsException;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A source's JDBC URL, split into an address that may be shown and options that may not. The drivers quote URLs in their
 * errors and logs, so they get the options only as properties.
 */
public final class SourceUrl {
    private static final String HOST = "(?:[\\w.-]+|\\[[\\p{XDigit}:.]+])(?::\\d{1,5})?";
    private static final Pattern FORM = Pattern.compile("(?s)(?<address>jdbc:(?<scheme>postgresql|mysql|mariadb)://"
            + HOST + "(?:," + HOST + ")*(?:/[^?/@:;&=]*)?)(?:\\?(?<options>.*))?");

    private final Dialect dialect;
    private final String address;
    private final Properties options = new Properties();

    private SourceUrl(Dialect dialect, String address) {
        this.dialect = dialect;
        this.address = address;
    }

    /** A password in the file goes before one in the URL. */
    public static SourceUrl parse(String url, @Nullable Path passwordFile) {
        Matcher parts = FORM.matcher(url);
        if (!parts.matches()) {
            throw new SettingsException("--source is another kind of URL; write it as "
                    + "jdbc:postgresql://HOST:PORT/DATABASE?user=NAME, or the same with jdbc:mysql: or jdbc:mariadb:");
        }
        String scheme = parts.group("scheme");
        SourceUrl source = new SourceUrl(
                scheme.equals("postgresql") ? new PostgresDialect() : new MysqlDialect(), parts.group("address"));
        String options = parts.group("options");
        for (String option : options == null ? new String[0] : options.split("&", -1)) {
            String[] pair = option.split("=", 2);
            String value = pair.length == 2 ? pair[1] : "";
            // MariaDB's URLs are the only ones without percent-encoding.
            source.options.setProperty(pair[0], scheme.equals("mariadb") ? value : decode(value));
        }
        if (passwordFile != null) {
            source.options.setProperty("password", firstLine(passwordFile));
        }
        return source;
    }

    Dialect dialect() {
        return dialect;
    }

    String address() {
        return address;
    }

    Properties options() {
        return options;
    }

    /** Cuts a password from a driver's message. A mistyped separator makes it part of another option, which may be quoted. */
    static String withoutPassword(String message) {
        return message.replaceAll("(?is)password=.*", "password=(hidden)");
    }

    private static String decode(String value) {
        try {
            return URLDecoder.decode(value, StandardCharsets.UTF_8);
        } catch (IllegalArgumentException e) {
            throw new SettingsException("an option in --source has a stray %; write it as %25");
        }
    }

    private static String firstLine(Path file) {
        try {
            return Files.readString(file).lines().findFirst().orElse("");
        } catch (IOException e) {
            throw new SettingsException("--source-password-file names " + file + ", which cannot be read");
        }
    }
}
