package io.lowwater.cli.input;

import java.util.Currency;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites numbers from a locale's notation into the one that the jobs read.
 *
 * @param decimal the decimal mark, or null if neither a flag nor the file tells it
 */
record NumberNotation(InputOptions.@Nullable Decimal decimal) {
    private static final Pattern WITH_COMMA =
            Pattern.compile("[-+]?(\\d*|\\d{1,3}([. '\u202f]\\d{3})+)(,\\d+([eE][-+]?\\d+)?)?");
    private static final Pattern GROUPED_BY_COMMA = Pattern.compile("[-+]?[1-9]\\d{0,2}(,\\d{3})+(\\.\\d+)?");
    private static final Pattern EITHER = Pattern.compile("[-+]?[1-9]\\d{0,2}[.,]\\d{3}");
    private static final String DEGREES = "[°º] ?[CF]|℃|℉|(?i:deg(?:rees)? ?[CF])";
    private static final Pattern MENTIONS_DEGREES = Pattern.compile("(" + DEGREES + ")(?![A-Za-z])");
    private static final Pattern DEGREES_ALONE = Pattern.compile("[(\\[]?(" + DEGREES + ")[)\\]]?");
    private static final String CURRENCY = "[A-Z]{0,2}\\p{Sc}|元|円|zł|kr\\.?|Kč|"
            + Currency.getAvailableCurrencies().stream()
                    .map(Currency::getCurrencyCode)
                    .sorted()
                    .collect(Collectors.joining("|"));

    /** A lone K or M is not among the units, because it may stand for thousands or millions. */
    private static final Pattern WITH_UNIT = Pattern.compile("(?<sign>[-+(]?)(?<before>" + CURRENCY
            + ")?[ \u202f]?(?<number>[-+]?[\\d.,][\\d.,' \u202f]*?)[ \u202f]?(?<after>" + CURRENCY + "|" + DEGREES
            + "|[°CFVAW]|%(?: ?(?i:rh))?|[hk]?Pa|m?bar|ppm|m[VA]|kWh?|lx|k?g|pcs)?(?<close>[-)]?)");

    /** A number as it was written, and the unit or currency that stood beside it, which may be empty. */
    private record Quantity(String number, String unit) {
        static Quantity of(String cell) {
            String text = inAscii(cell);
            boolean bare = text.chars().allMatch(c -> (c >= '+' && c <= '9') || c == '(' || c == ')');
            Matcher parts = bare ? null : WITH_UNIT.matcher(text);
            if (parts == null || !parts.matches() || (parts.group("before") == null && parts.group("after") == null)) {
                return new Quantity(withLeadingMinus(text), "");
            }
            String unit = Objects.requireNonNullElse(parts.group("after"), parts.group("before"));
            return new Quantity(
                    withLeadingMinus(parts.group("sign") + parts.group("number") + parts.group("close")),
                    unit.replace("℃", "C")
                            .replace("℉", "F")
                            .replaceFirst("(?i)^(deg(rees)?|[°º]) ?(?=.)", "")
                            .replaceFirst("^[CF]$", "°$0"));
        }
    }

    /** Collects what a file's numbers show of their notation. */
    static final class Evidence {
        private final Map<String, String> unitByField = new TreeMap<>();
        private long numbers;
        private long commas;
        private long points;
        private long ambiguous;
        private String example = "";

        /** An amount such as 1.200, if there is one. Money seldom has three decimals. */
        private String groupedAmount = "";

        /** Refuses a field whose rows have different units, since the results would mix them. */
        void add(String field, String cell, boolean mayBeMoney) {
            Quantity quantity = Quantity.of(cell);
            String text = quantity.number();
            String unit = quantity.unit().isEmpty() ? "" : unitByField.computeIfAbsent(field, key -> quantity.unit());
            if (!unit.equals(quantity.unit())) {
                throw new Unclear(field + " is in " + unit + " in some rows and in " + quantity.unit()
                        + " in others; convert them to one unit, or choose rows with --where COLUMN=VALUE");
            }
            numbers++;
            int mark = Math.max(text.lastIndexOf(','), text.lastIndexOf('.'));
            if (mark < 0 || !Layout.looksLikeValue(text)) {
                return;
            }
            char last = text.charAt(mark);
            if (EITHER.matcher(text).matches()) {
                ambiguous += last == ',' ? 1 : 0;
                example = last == ',' ? cell : example;
                groupedAmount = last == '.' && mayBeMoney ? cell : groupedAmount;
            } else if (text.indexOf(last) == mark) {
                commas += last == ',' ? 1 : 0;
                points += last == '.' ? 1 : 0;
            }
        }

        /** The unit that the field's numbers came with, or nothing. */
        String unit(String field) {
            return unitByField.getOrDefault(field, "");
        }

        /** What the flag says, or else what the numbers show. If most are ambiguous, so is the file, and it gets one message. */
        NumberNotation conclude(InputOptions.@Nullable Decimal flag, boolean semicolons) {
            InputOptions.Decimal decimal = flag;
            if (decimal == null && commas != points) {
                decimal = commas > points ? InputOptions.Decimal.COMMA : InputOptions.Decimal.POINT;
            } else if (decimal == null && semicolons && commas + ambiguous > 0) {
                // Spreadsheets separate with semicolons where the comma is the decimal mark.
                decimal = InputOptions.Decimal.COMMA;
            } else if (decimal == null && 2 * ambiguous > numbers) {
                throw ambiguous(example);
            } else if (decimal == null && !groupedAmount.isEmpty() && (semicolons || !unitByField.isEmpty())) {
                throw ambiguous(groupedAmount);
            }
            return new NumberNotation(decimal);
        }
    }

    static boolean mentionsDegrees(String name) {
        return MENTIONS_DEGREES.matcher(name).find();
    }

    static boolean isDegrees(String cell) {
        return DEGREES_ALONE.matcher(cell).matches();
    }

    /** The number with a decimal point, and without grouping or a unit. Text that is no number comes back for the decoder to refuse. */
    String read(String cell) {
        String text = Quantity.of(cell).number();
        if (decimal == InputOptions.Decimal.COMMA) {
            return WITH_COMMA.matcher(text).matches() ? pointed(text) : text;
        }
        if (text.indexOf(',') < 0) {
            return text;
        }
        if (decimal == null && EITHER.matcher(text).matches()) {
            throw ambiguous(cell);
        }
        if (GROUPED_BY_COMMA.matcher(text).matches()) {
            return text.replace(",", "");
        }
        return WITH_COMMA.matcher(text).matches() ? pointed(text) : text;
    }

    private static Unclear ambiguous(String cell) {
        String mark = cell.contains(",") ? "comma" : "point";
        return new Unclear("'" + cell + "' may have a decimal " + mark + " or a thousands separator; say which with"
                + " --decimal " + mark + " or --decimal " + (mark.equals("comma") ? "point" : "comma"));
    }

    /** Maps full-width characters and the minus sign. Unicode normalization would also turn a superscript into a digit. */
    private static String inAscii(String cell) {
        char[] chars = cell.toCharArray();
        for (int i = 0; i < chars.length; i++) {
            char c = chars[i];
            chars[i] = c == '\u2212' ? '-' : c >= '\uff01' && c <= '\uff5e' ? (char) (c - '\uff01' + '!') : c;
        }
        return new String(chars);
    }

    /** Replaces an accountant's brackets, or a trailing minus. */
    private static String withLeadingMinus(String text) {
        return text.endsWith(")") || text.endsWith("-")
                ? text.replaceFirst("^\\(([\\d.,]+)\\)$|^([\\d.,]+)-$", "-$1$2")
                : text;
    }

    private static String pointed(String text) {
        return text.replaceAll("[. '\u202f]", "").replace(',', '.');
    }
}
