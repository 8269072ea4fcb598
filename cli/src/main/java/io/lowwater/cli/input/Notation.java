package io.lowwater.cli.input;

import io.lowwater.cli.input.InputOptions.DateOrder;
import io.lowwater.cli.input.InputOptions.Decimal;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Rewrites numbers and dates from a locale's notation into the one that the jobs read. Null means "not known". */
record Notation(@Nullable Decimal decimal, @Nullable DateOrder dateOrder) {
    private static final Pattern VALUE =
            Pattern.compile("[-+\u2212]?[.,]?\\d[\\d.,]*([eE][-+]?\\d+)?|\\d{1,4}[-/.]\\d.*");
    private static final Pattern WITH_COMMA =
            Pattern.compile("[-+]?(\\d*|\\d{1,3}([. '\u202f]\\d{3})+)(,\\d+([eE][-+]?\\d+)?)?");
    private static final Pattern GROUPED_BY_COMMA = Pattern.compile("[-+]?[1-9]\\d{0,2}(,\\d{3})+(\\.\\d+)?");
    private static final Pattern EITHER = Pattern.compile("[-+]?[1-9]\\d{0,2}[.,]\\d{3}");
    private static final Pattern DATE = Pattern.compile("(\\d{1,4})([-/.])(\\d{1,2})\\2(\\d{1,4})(?:(?:T|,?\\s+)"
            + "(\\d{1,2})((?::\\d\\d){1,2}(?:[.,]\\d+)?)[\\s\u202f]*([AaPp][Mm])?(.*))?");
    private static final List<String> MONTH_NAMES =
            List.of("jan feb mar apr may jun jul aug sep oct nov dec".split(" "));
    private static final Pattern NAMED_MONTH =
            Pattern.compile("(?i)(?:(?<before>\\d\\d?)[- ]|(?=\\D+\\d\\d?,? ))(?<month>" + String.join("|", MONTH_NAMES)
                    + ")[a-z]*\\.?[- ](?:(?<after>\\d\\d?),? )?(?<year>\\d{4})(?<rest>.*)");
    private static final int MONTHS = 12;

    static boolean looksLikeValue(String cell) {
        return VALUE.matcher(cell).matches();
    }

    static boolean looksLikeDate(String cell) {
        return DATE.matcher(cell).matches() || NAMED_MONTH.matcher(cell).matches();
    }

    /** What the flags say, or else what the file's own numbers and times show. */
    static Notation learn(InputOptions options, char separator, List<String> numbers, List<String> times) {
        Notation notation = new Notation(
                options.decimal != null ? options.decimal : decimal(separator, numbers),
                options.dateOrder != null ? options.dateOrder : dateOrder(times));
        // If most of the sample is ambiguous, so is the file. It then gets one message, and not one for each row.
        failIfMostAreUnclear(numbers, notation::number);
        failIfMostAreUnclear(times, notation::time);
        return notation;
    }

    /** The number with a decimal point and no grouping. Text that is no number comes back for the decoder to refuse. */
    String number(String cell) {
        String text = signed(cell);
        if (decimal == Decimal.COMMA) {
            return WITH_COMMA.matcher(text).matches() ? pointed(text) : text;
        }
        if (text.indexOf(',') < 0) {
            return text;
        }
        if (decimal == null && EITHER.matcher(text).matches()) {
            throw new Unclear("'" + cell + "' may have a decimal comma or a thousands separator; say which with "
                    + "--decimal comma or --decimal point");
        }
        if (GROUPED_BY_COMMA.matcher(text).matches()) {
            return text.replace(",", "");
        }
        return WITH_COMMA.matcher(text).matches() ? pointed(text) : text;
    }

    /** The time as an epoch number or in ISO-8601. */
    String time(String cell) {
        if (cell.length() > 16 && cell.charAt(4) == '-' && cell.charAt(13) == ':' && !cell.endsWith("M")) {
            return cell;
        }
        Matcher named = cell.indexOf(' ') > 0 || cell.indexOf('-') > 0 ? NAMED_MONTH.matcher(cell) : null;
        if (named != null && named.matches()) {
            return time(numbered(named));
        }
        Matcher date = cell.chars().allMatch(Character::isDigit) ? null : DATE.matcher(cell);
        if (date == null || !date.matches()) {
            return date == null ? cell : epoch(cell);
        }
        DateOrder order = date.group(1).length() == 4 ? DateOrder.YMD : dateOrder;
        order = order != null ? order : evidence(date);
        if (order == null) {
            throw new Unclear("'" + cell + "' may have its day or its month first; say which with --date-order dmy or "
                    + "--date-order mdy");
        }
        int year = Integer.parseInt(date.group(order == DateOrder.YMD ? 1 : 4));
        int month = Integer.parseInt(date.group(order == DateOrder.MDY ? 1 : 3));
        int day = Integer.parseInt(date.group(order == DateOrder.DMY ? 1 : order == DateOrder.MDY ? 3 : 4));
        int hour = date.group(5) == null ? 0 : Integer.parseInt(date.group(5));
        if (date.group(7) != null && hour <= MONTHS) {
            hour = hour % MONTHS + (date.group(7).equalsIgnoreCase("pm") ? MONTHS : 0);
        }
        String rest = date.group(5) == null ? ":00" : date.group(6).replace(',', '.') + date.group(8);
        int century = year >= 100 ? 0 : year < 70 ? 2000 : 1900;
        return String.format(Locale.ROOT, "%04d-%02d-%02dT%02d%s", year + century, month, day, hour, rest);
    }

    /** An English date such as 13 May 2024 or May 13, 2024, with its year first and its month as a number. */
    private static String numbered(Matcher date) {
        int month = 1 + MONTH_NAMES.indexOf(date.group("month").toLowerCase(Locale.ROOT));
        String day = date.group("before") != null ? date.group("before") : date.group("after");
        return date.group("year") + "/" + month + "/" + day + date.group("rest");
    }

    /** ASCII digits and a leading minus, in place of full-width ones, an accountant's brackets or a trailing minus. */
    private static String signed(String cell) {
        // Unicode normalization would also turn a superscript into a digit.
        char[] chars = cell.toCharArray();
        for (int i = 0; i < chars.length; i++) {
            char c = chars[i];
            chars[i] = c == '\u2212' ? '-' : c >= '\uff01' && c <= '\uff5e' ? (char) (c - '\uff01' + '!') : c;
        }
        String text = new String(chars);
        return text.endsWith(")") || text.endsWith("-")
                ? text.replaceFirst("^\\(([\\d.,]+)\\)$|^([\\d.,]+)-$", "-$1$2")
                : text;
    }

    private static String epoch(String cell) {
        String text = cell.matches("\\d+,\\d+([eE].*)?") ? cell.replace(',', '.') : cell;
        if (text.matches("\\d(\\.\\d{1,7})?[eE]\\+?\\d\\d?") && new BigDecimal(text).scale() < 0) {
            throw new Unclear(
                    "the time '" + cell + "' has lost digits; format its column as a plain number and save again");
        }
        return text;
    }

    private static String pointed(String text) {
        return text.replaceAll("[. '\u202f]", "").replace(',', '.');
    }

    private static @Nullable Decimal decimal(char separator, List<String> numbers) {
        List<String> telling = numbers.stream()
                .filter(text -> looksLikeValue(text) && !EITHER.matcher(text).matches())
                .toList();
        long commas =
                telling.stream().filter(text -> text.matches("[^,]*,\\d+")).count();
        long points =
                telling.stream().filter(text -> text.matches("[^.]*\\.\\d+")).count();
        if (commas != points) {
            return commas > points ? Decimal.COMMA : Decimal.POINT;
        }
        // Spreadsheets separate with semicolons where the comma is the decimal mark.
        boolean hasComma = numbers.stream().anyMatch(text -> text.contains(","));
        return separator == ';' && hasComma ? Decimal.COMMA : null;
    }

    private static @Nullable DateOrder dateOrder(List<String> times) {
        List<DateOrder> seen = times.stream()
                .map(DATE::matcher)
                .filter(date -> date.matches() && date.group(1).length() <= 2)
                .map(Notation::evidence)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        if (seen.size() > 1) {
            throw new Unclear("some dates have the day first and others the month; --date-order says which to keep");
        }
        return seen.isEmpty() ? null : seen.get(0);
    }

    /** The one order in which the date makes sense. Nobody writes the month first between dots. */
    private static @Nullable DateOrder evidence(Matcher date) {
        boolean dotted = date.group(2).equals(".");
        if (date.group(4).length() < 4 && date.group(2).equals("-")) {
            return null;
        }
        if (Integer.parseInt(date.group(3)) > MONTHS) {
            return DateOrder.MDY;
        }
        return dotted || Integer.parseInt(date.group(1)) > MONTHS ? DateOrder.DMY : null;
    }

    private static void failIfMostAreUnclear(List<String> cells, Consumer<String> reading) {
        int unclear = 0;
        for (String cell : cells) {
            try {
                reading.accept(cell);
            } catch (Unclear e) {
                if (2 * ++unclear > cells.size()) {
                    throw e;
                }
            }
        }
    }
}
