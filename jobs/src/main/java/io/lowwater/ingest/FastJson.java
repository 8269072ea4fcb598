package io.lowwater.ingest;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

/**
 * Reads the usual JSON document straight from its bytes: ASCII, with no escapes and no exponents. It gives up on any
 * other, valid or not, and leaves it to {@link PlainJson}.
 */
final class FastJson {
    static final int GIVE_UP = -1;

    private final Json json;
    private byte[] bytes = {};
    private int end;

    FastJson(Json json) {
        this.json = json;
    }

    boolean read(byte[] source, int from, int to) {
        bytes = source;
        end = to;
        json.reset(source);
        return value(from, "", 1) == to;
    }

    /** Each of these methods returns the place after what it read. */
    private int value(int at, String name, int depth) {
        if (at >= end) {
            return GIVE_UP;
        }
        return switch (bytes[at]) {
            case '"' -> {
                int quote = closingQuote(at);
                yield quote == GIVE_UP ? GIVE_UP : scalar(Json.Type.STRING, name, at + 1, quote) + 1;
            }
            case '{' -> container(Json.Type.OBJECT, '}', at, name, depth);
            case '[' -> container(Json.Type.ARRAY, ']', at, name, depth);
            case 't' -> word(Json.Type.BOOLEAN, "true", name, at);
            case 'f' -> word(Json.Type.BOOLEAN, "false", name, at);
            case 'n' -> word(Json.Type.NULL, "null", name, at);
            default -> number(name, at);
        };
    }

    private int container(Json.Type type, char closer, int from, String name, int depth) {
        int node = json.open(type, name, from);
        int at = Texts.skipSpace(bytes, from + 1, end);
        if (depth > Limits.NESTING) {
            return GIVE_UP;
        }
        boolean more = !is(at, closer);
        while (more) {
            at = type == Json.Type.OBJECT ? member(at, depth + 1) : value(at, "", depth + 1);
            if (at == GIVE_UP) {
                return GIVE_UP;
            }
            at = Texts.skipSpace(bytes, at, end);
            more = is(at, ',');
            if (more) {
                at = Texts.skipSpace(bytes, at + 1, end);
            }
        }
        json.close(node, at + 1);
        return is(at, closer) ? at + 1 : GIVE_UP;
    }

    private int member(int at, int depth) {
        int quote = is(at, '"') ? closingQuote(at) : GIVE_UP;
        if (quote == GIVE_UP) {
            return GIVE_UP;
        }
        String name = json.likelyName();
        if (name == null || name.length() != quote - at - 1 || !startsWith(name, at + 1)) {
            name = new String(bytes, at + 1, quote - at - 1, ISO_8859_1);
        }
        int colon = Texts.skipSpace(bytes, quote + 1, end);
        return is(colon, ':') ? value(Texts.skipSpace(bytes, colon + 1, end), name, depth) : GIVE_UP;
    }

    private int closingQuote(int opening) {
        return stringEnd(bytes, opening + 1, end);
    }

    /** The place of the quote that ends a string's text. */
    static int stringEnd(byte[] bytes, int from, int end) {
        int at = from;
        int plain;
        do {
            plain = Words.plainBytes(Words.at(bytes, at));
            at += plain;
        } while (plain == Long.BYTES && at < end);
        return at < end && bytes[at] == '"' ? at : GIVE_UP;
    }

    private int number(String name, int from) {
        int at = numberEnd(bytes, from, end);
        return at == GIVE_UP ? GIVE_UP : scalar(Json.Type.NUMBER, name, from, at);
    }

    /** The place after a number, which starts before the end. */
    static int numberEnd(byte[] bytes, int from, int end) {
        int first = bytes[from] == '-' ? from + 1 : from;
        int at = first < end && bytes[first] == '0' ? first + 1 : digits(bytes, first, end);
        return at != GIVE_UP && at < end && bytes[at] == '.' ? digits(bytes, at + 1, end) : at;
    }

    private static int digits(byte[] bytes, int from, int end) {
        int at = from;
        int digits;
        do {
            digits = Words.digits(Words.at(bytes, at));
            at += digits;
        } while (digits == Long.BYTES && at < end);
        return at == from || at > end ? GIVE_UP : at;
    }

    private int word(Json.Type type, String word, String name, int at) {
        int after = at + word.length();
        return after <= end && startsWith(word, at) ? scalar(type, name, at, after) : GIVE_UP;
    }

    private int scalar(Json.Type type, String name, int from, int to) {
        json.close(json.open(type, name, from), to);
        return to;
    }

    private boolean startsWith(String text, int at) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) != bytes[at + i]) {
                return false;
            }
        }
        return true;
    }

    private boolean is(int at, char c) {
        return at < end && bytes[at] == c;
    }
}
