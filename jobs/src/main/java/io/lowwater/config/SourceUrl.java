package io.lowwater.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Serializable;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A source database's JDBC URL, split into an address that may be shown and options that may not. The drivers quote URLs in their
 * errors and logs, so they get the options only as properties.
 *
 * @param host the first of the address's hosts
 * @param database empty if the address names none
 */
public record SourceUrl(
        String address, boolean isPostgres, String host, int port, String database, Map<String, Secret> options)
        implements Serializable {
    private static final String HOST = "([\\w.-]+|\\[[\\p{XDigit}:.]+])(?::(\\d{1,5}))?";
    private static final Pattern FORM = Pattern.compile("(?s)(?<address>jdbc:(?<scheme>postgresql|mysql|mariadb)://"
            + HOST + "(?:," + HOST + ")*(?:/(?<database>[^?/@:;&=]*))?)(?:\\?(?<options>.*))?");

    /** Throws {@link IllegalArgumentException}, which never quotes the URL. */
    public static SourceUrl parse(String url) {
        Matcher parts = FORM.matcher(url);
        Setting.require(
                parts.matches(),
                "jdbc:postgresql://HOST:PORT/DATABASE?user=NAME, or the same with jdbc:mysql: or jdbc:mariadb:");
        String scheme = parts.group("scheme");
        Map<String, Secret> options = new LinkedHashMap<>();
        for (String option :
                Objects.requireNonNullElse(parts.group("options"), "").split("&", -1)) {
            String[] pair = (option.contains("=") ? option : option + "=").split("=", 2);
            // MariaDB's URLs are the only ones without percent-encoding.
            options.put(pair[0], new Secret(scheme.equals("mariadb") ? pair[1] : decode(pair[1])));
        }
        options.remove("");
        boolean isPostgres = scheme.equals("postgresql");
        return new SourceUrl(
                parts.group("address"),
                isPostgres,
                parts.group(3),
                parts.group(4) != null ? Integer.parseInt(parts.group(4)) : isPostgres ? 5432 : 3306,
                decode(Objects.requireNonNullElse(parts.group("database"), "")),
                options);
    }

    public Optional<String> option(String name) {
        return Optional.ofNullable(options.get(name)).map(Secret::reveal);
    }

    /** The URL with the option, unless the value is empty. */
    public SourceUrl with(String name, String value) {
        Map<String, Secret> all = new LinkedHashMap<>(options);
        all.put(name, new Secret(value));
        return value.isEmpty() ? this : new SourceUrl(address, isPostgres, host, port, database, all);
    }

    /** The URL without its user and its passwords, for a file of settings. */
    public String withoutLogin() {
        String rest = options.keySet().stream()
                .filter(name -> !name.matches("(?i)user|.*password.*"))
                .map(name -> {
                    String value = option(name).orElseThrow();
                    return name + "=" + (address.startsWith("jdbc:mariadb") ? value : URLEncoder.encode(value, UTF_8));
                })
                .collect(Collectors.joining("&"));
        return rest.isEmpty() ? address : address + "?" + rest;
    }

    private static String decode(String value) {
        try {
            return URLDecoder.decode(value, UTF_8);
        } catch (IllegalArgumentException quotesTheValue) {
            throw new IllegalArgumentException("expected %25 in place of a stray %");
        }
    }
}
