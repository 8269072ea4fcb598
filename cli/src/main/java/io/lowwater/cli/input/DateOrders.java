package io.lowwater.cli.input;

import io.lowwater.cli.input.InputOptions.DateOrder;
import io.lowwater.config.Setting;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells the order of day, month and year from a file's dates, taken in the file's order.
 *
 * <p>An order is ruled out by a date that does not fit it, or by the clock running through midnight. If 04.08.21 23:45 is
 * followed by 04.09.21 00:00, then 15 minutes have passed, and not a month: the month comes first.
 */
final class DateOrders {
    private static final long SHORT_STEP_MINUTES = TimeUnit.HOURS.toMinutes(3);
    private static final long LONG_STEP_MINUTES = TimeUnit.HOURS.toMinutes(12);
    private static final long YEAR_STEP_MINUTES = TimeUnit.DAYS.toMinutes(300);

    private final Map<DateOrder, Tally> tallies = new EnumMap<>(DateOrder.class);
    private @Nullable LocalDateText previous;
    private String example = "";
    private long dates;
    private long dateChanges;
    private long stepWithinDay;

    /** How the dates look under one order. */
    private static final class Tally {
        long fitting;
        long midnights;
        long yearJumps;
        long forward;
        long backward;

        /** The changes of date that go against the direction of most. */
        long reversals() {
            return Math.min(forward, backward);
        }
    }

    void add(String cell) {
        LocalDateText date = TimeNotation.isStandard(cell) ? null : LocalDateText.of(cell);
        if (date == null
                || date.startsWithYear()
                || Stream.of(DateOrder.values()).noneMatch(date::fits)) {
            return;
        }
        LocalDateText before = previous == null ? date : previous;
        boolean changed = !date.hasSameDate(before);
        for (DateOrder order : DateOrder.values()) {
            tally(order).fitting += date.fits(order) ? 1 : 0;
            long step =
                    date.fits(order) && before.fits(order) ? Math.abs(date.minute(order) - before.minute(order)) : 0;
            if (step > 0 && !changed) {
                stepWithinDay = step;
            } else if (step > 0) {
                long longestStep = Math.max(SHORT_STEP_MINUTES, Math.min(stepWithinDay * 3 / 2, LONG_STEP_MINUTES));
                tally(order).midnights += step <= longestStep ? 1 : 0;
                tally(order).forward += date.minute(order) > before.minute(order) ? 1 : 0;
                tally(order).backward += date.minute(order) < before.minute(order) ? 1 : 0;
                tally(order).yearJumps += step >= YEAR_STEP_MINUTES ? 1 : 0;
            }
        }
        dates++;
        dateChanges += changed ? 1 : 0;
        previous = date;
        example = cell;
    }

    /** Whether, under another order, the clock runs through midnight more often and at half of all changes of date, with rows as well sorted. */
    boolean contradict(DateOrder order) {
        Tally own = tally(order);
        return tallies.values().stream()
                .anyMatch(other -> other.fitting == dates
                        && other.midnights > own.midnights
                        && 2 * other.midnights >= dateChanges
                        && other.reversals() <= own.reversals());
    }

    /** The order that the dates prove, or else their usual one with a warning. With no usual one, it refuses a file in which most rows have such a date, and otherwise returns null. */
    @Nullable
    DateOrder conclude(long rows, Consumer<String> warnings) {
        if (previous == null) {
            return null;
        }
        List<DateOrder> possible = Stream.of(DateOrder.values())
                .filter(order -> tally(order).fitting == dates && !contradict(order))
                .toList();
        if (possible.isEmpty()) {
            throw new Unclear("some dates have the day first and others the month; --date-order says which to keep");
        }
        if (possible.size() == 1 && (possible.get(0) != DateOrder.YMD || contradict(DateOrder.DMY))) {
            return possible.get(0);
        }
        List<DateOrder> yearLast =
                possible.stream().filter(order -> order != DateOrder.YMD).toList();
        boolean dashedShortYear = previous.mark() == '-' && possible.contains(DateOrder.YMD);
        DateOrder usual = yearLast.size() == 1 && !dashedShortYear
                ? yearLast.get(0)
                : yearLast.size() == 2 && previous.mark() == '.' ? DateOrder.DMY : null;
        if (usual == null && 2 * dates > rows) {
            throw ambiguous(example);
        } else if (usual == null) {
            return null;
        }
        if (jumpsByYears(usual, possible)) {
            throw new Unclear("with the " + usual.firstPart() + " first, dates such as '" + example
                    + "' jump by years from row to row; "
                    + "say --date-order ymd if the year comes first, or else --date-order " + Setting.word(usual));
        }
        possible.stream()
                .filter(other -> other != usual && !jumpsByYears(other, possible))
                .findFirst()
                .ifPresent(other ->
                        warnings.accept("'" + example + "' is read with the " + usual.firstPart() + " first; if the "
                                + other.firstPart() + " comes first, say --date-order " + Setting.word(other)));
        return usual;
    }

    static Unclear ambiguous(String cell) {
        return new Unclear("'" + cell
                + "' may have its day, its month or its year first; say which with --date-order dmy, mdy or ymd");
    }

    /** Whether most changes of the date skip a year under this order, and few do under another. */
    private boolean jumpsByYears(DateOrder order, List<DateOrder> possible) {
        long jumps = tally(order).yearJumps;
        return dateChanges >= 2
                && 2 * jumps > dateChanges
                && possible.stream().anyMatch(other -> 4 * tally(other).yearJumps < jumps);
    }

    private Tally tally(DateOrder order) {
        return tallies.computeIfAbsent(order, key -> new Tally());
    }
}
