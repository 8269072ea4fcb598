package io.lowwater.sensors.decode;

import io.lowwater.format.Refusal;
import java.util.regex.Pattern;

/** Firmware prints {@code nan}, {@code inf} or {@code ovf} for a failed measurement, which is not JSON. In quotes, such a word costs only its own value. */
final class BareNumbers {
    /** It also matches each string, so as to pass over those. */
    private static final Pattern STRING_OR_WORD =
            Pattern.compile("\"(?:[^\"\\\\]++|\\\\.)*+\"|(?<word>(?<![\\w.+-])[-+]?(?i:nan|inf(?:inity)?|ovf)\\b)");

    private BareNumbers() {}

    /** The text with each such word in quotes. If it has none, this throws the refusal that the parser has made of it. */
    static String quoted(CharSequence json, Refusal refusal) {
        String quoted = STRING_OR_WORD.matcher(json).replaceAll(found -> found.group(1) == null ? "$0" : "\"$0\"");
        if (quoted.length() == json.length()) {
            throw refusal;
        }
        return quoted;
    }
}
