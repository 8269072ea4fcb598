package io.lowwater.cli.input;

import io.lowwater.cli.term.Text;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Finds columns by what the user calls them, and lists them in messages. Columns are numbered from 0 here. */
final class ColumnNames {
    private static final int MOST_LISTED = 20;
    private static final int LONGEST_NAME = 40;

    private ColumnNames() {}

    /** The columns with this name or, if there is none, with one that differs only in case, separators or a unit. */
    static List<Integer> named(String wanted, List<String> names) {
        List<Integer> exact = where(names, wanted::equals);
        String plain = plain(wanted);
        if (!exact.isEmpty() || plain.isEmpty()) {
            return exact;
        }
        // Whoever asks for "Temp (indoor)" means the part in brackets too.
        return where(
                names,
                wanted.matches(".*[(\\[°].*")
                        ? wanted::equalsIgnoreCase
                        : name -> plain(name).equals(plain));
    }

    /** The columns that a flag means by a name, or by a number from 1. A number is always a position. */
    static List<Integer> referredTo(String reference, List<String> names) {
        List<Integer> all = where(names, name -> true);
        return reference.matches("\\d+")
                ? all.stream().filter(i -> reference.equals("" + (i + 1))).toList()
                : named(reference, names);
    }

    static List<Integer> where(List<String> names, Predicate<String> test) {
        return IntStream.range(0, names.size())
                .filter(i -> test.test(names.get(i)))
                .boxed()
                .toList();
    }

    /** A name without its case, its separators and a unit such as "(°C)". */
    static String plain(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("\\(.*\\)|\\[.*]|°.|[^\\p{L}\\p{N}]", "");
    }

    /** Whether the name has "temp" in it, other than in the German and Dutch words for a timestamp. */
    static boolean suggestsTemperature(String name) {
        return plain(name).replace("stempel", "").contains("temp");
    }

    /** A column as {@code 2 'Time'}, or as its number alone in a file without a header. */
    static String show(int column, List<String> names) {
        String number = Integer.toString(column + 1);
        return names.get(column).equals(number)
                ? "column " + number
                : number + " '" + Text.shorten(names.get(column), LONGEST_NAME) + "'";
    }

    static String show(List<Integer> columns, String between, List<String> names) {
        return columns.stream()
                        .limit(MOST_LISTED)
                        .map(column -> show(column, names))
                        .collect(Collectors.joining(between))
                + (columns.size() > MOST_LISTED ? " and " + (columns.size() - MOST_LISTED) + " more" : "");
    }

    static String showAll(List<String> names) {
        return show(where(names, name -> true), ", ", names);
    }

    /** The refusal of a flag whose value is the name or the number of no column, or of several. */
    static Unclear unmatched(String flag, List<String> names) {
        return new Unclear(flag + " does not name exactly one of its columns: " + showAll(names));
    }
}
