package io.lowwater.cli.input;

import io.lowwater.cli.term.Text;
import io.lowwater.config.Measure;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Holds the chosen columns against what the rows show. It stops where the rows contradict the choice, and warns where a
 * column that is not used may bear on the meaning.
 */
final class ColumnChecks {

    private static final Set<String> CLOCK_NAMES = Set.of("time", "hour", "hours", "hr", "hhmm");

    private static final String REMARK_NAMES =
            ".*(status|\\bstate|alarm|event|note|comment|remark|flag|quality|mode)s?";

    private final ColumnFinder finder;
    private final FileSurvey survey;
    private final ColumnMap columns;
    private final List<String> names;
    private final List<Integer> unused;

    ColumnChecks(ColumnFinder finder, FileSurvey survey, ColumnMap columns, List<String> names) {
        this.finder = finder;
        this.survey = survey;
        this.columns = columns;
        this.names = names;
        unused = IntStream.range(0, names.size())
                .filter(column -> !columns.uses(column) && !finder.options().ignores(column, names))
                .boxed()
                .toList();
    }

    void run(Consumer<String> warnings) {
        for (int column : unused) {
            checkIsNoPartOfTime(column, warnings);
        }
        if (finder.kind().isReadings()) {
            checkSensorIsAnId();
            checkUnitIsDegrees();
            unused.forEach(this::checkSplitsNoSeries);
            warnOfUnreadMeasures(warnings);
        } else {
            warnOfMissingAmount(warnings);
            warnOfMissingDeclared(warnings);
            unused.forEach(column -> warnOfCurrencies(column, warnings));
        }
    }

    private void checkIsNoPartOfTime(int column, Consumer<String> warnings) {
        List<Integer> time = columns.of("ts");
        if (time.isEmpty() || survey.times.isEmpty()) {
            return;
        }
        ColumnProfile profile = survey.profile(column);
        String join = "add it with --column ts="
                + Stream.concat(time.stream(), Stream.of(column))
                        .map(one -> Integer.toString(one + 1))
                        .collect(Collectors.joining("+"));
        String name = ColumnNames.plain(names.get(column));
        boolean lacksTime = time.size() == 1 && survey.times.stream().allMatch(TimeNotation::isDateOrMidnight);
        boolean isClock = profile.mostly(cell -> cell.contains(":") && TimeNotation.isTimeOfDay(cell));
        boolean splitsDays = finder.kind().isReadings()
                && survey.tellsRepeatsApart(column)
                && profile.mostly(cell -> cell.matches("\\d.*"));
        String advice = join + (isClock ? "" : " (and --time-format, unless it reads like 14:30)") + orIgnore(column);
        // Beside one row a day, a time of day may be that of something else, such as the sunrise.
        boolean dailyRows = survey.times.stream().distinct().count() == survey.times.size();
        if ((lacksTime
                        && (splitsDays
                                || (isClock && !dailyRows)
                                || (CLOCK_NAMES.contains(name) && !profile.isConstant())))
                || profile.always(cell -> cell.matches("(?i)[ap]m"))) {
            throw new Unclear(show(column) + " seems to hold the time of day that "
                    + ColumnNames.show(time, " + ", names) + " lacks; " + advice);
        }
        if (lacksTime && isClock) {
            warnings.accept(
                    show(column) + " holds a time of day, and is not used; if it is that of the row, " + advice);
        }
        if (survey.hasLocalTimes()
                && profile.always(cell -> cell.matches("[-+]\\d\\d:\\d\\d")
                        || (HeaderZone.isIn(cell) && HeaderZone.removeFrom(cell).isEmpty()))) {
            warnings.accept(show(column)
                    + " seems to hold time zones, and is not applied; say --set time-zone=ZONE, or " + join);
        }
    }

    /** A column that was taken for a name such as {@code value} may hold another measure. */
    private void checkUnitIsDegrees() {
        String unit = survey.numbers.unit("temperature");
        if (!unit.isEmpty() && !unit.startsWith("°") && !finder.isNamed("temperature")) {
            int column = columns.of("temperature").get(0);
            throw new Unclear(show(column) + " is in " + unit
                    + ", so it is not plainly the temperature; name the column with --column temperature=NAME_OR_NUMBER. Its columns are "
                    + ColumnNames.showAll(names));
        }
    }

    /** Only a column that was taken for its place, or for the bare name {@code id}, is in doubt. */
    private void checkSensorIsAnId() {
        if (!columns.has("sensor_id") || finder.isNamed("sensor_id")) {
            return;
        }
        int column = columns.of("sensor_id").get(0);
        ColumnProfile profile = survey.profile(column);
        boolean byPlace = names.get(column).equals(Integer.toString(column + 1));
        // Sensors 1, 2 and 3 may well be listed in order at one time.
        boolean isRowNumber =
                profile.isCounter() && survey.times.stream().distinct().count() > survey.times.size() / 2;
        if ((isRowNumber && (byPlace || ColumnNames.plain(names.get(column)).equals("id")))
                || (byPlace && !profile.isConstant() && profile.mostly(cell -> cell.matches("-?\\d+[.,]\\d+")))) {
            throw new Unclear(show(column) + (isRowNumber ? " counts the rows" : " holds measured values")
                    + ", so it is not plainly the sensor. Name the sensor's column with "
                    + "--column sensor_id=NAME_OR_NUMBER or, if there is none, say "
                    + (byPlace ? "--column ts=NUMBER --column temperature=NUMBER" : "--ignore " + (column + 1))
                    + ". Its columns are " + ColumnNames.showAll(names));
        }
    }

    /** A column of a few words may say that the rows are of several measures, or of several sensors. */
    private void checkSplitsNoSeries(int column) {
        ColumnProfile profile = survey.profile(column);
        List<String> values = profile.categories();
        if (values.isEmpty()) {
            return;
        }
        String some = values.stream()
                .limit(5)
                .map(value -> "'" + value + "'")
                .collect(Collectors.joining(", ", " (", values.size() > 5 ? ", ...)" : ")"));
        Optional<String> temperature = values.stream()
                .filter(value -> value.matches("(?i)(air[._-])?temp(eratur[ae]?)?([._-]?[cf])?"))
                .findFirst();
        boolean valuesAreTemperatures =
                columns.of("temperature").stream().anyMatch(one -> ColumnNames.suggestsTemperature(names.get(one)));
        boolean isUnit = values.stream().anyMatch(NumberNotation::isDegrees)
                || (ColumnNames.plain(names.get(column)).startsWith("unit") && values.contains("C"));
        String where = "--where " + Text.shellWord((column + 1) + "=" + temperature.orElse("VALUE"));
        // With one measure to a row, the survey has seen to it that each measure has one unit.
        if ((isUnit && !columns.has(Kind.MEASURE))
                || (!valuesAreTemperatures
                        && !columns.has(Kind.MEASURE)
                        && (temperature.isPresent()
                                || Kind.MEASURE_NAMES.contains(ColumnNames.plain(names.get(column)))))) {
            throw new Unclear(show(column) + " says which " + (isUnit ? "unit" : "measure") + " a row holds" + some
                    + "; keep one with " + where + orIgnore(column));
        }
        boolean mayNameSensors = survey.rows() > values.size()
                && profile.mostly(cell -> Character.isLetter(cell.charAt(0)))
                && !ColumnNames.plain(names.get(column)).matches(REMARK_NAMES);
        if ((survey.tellsRepeatsApart(column) || mayNameSensors)
                && !columns.has("sensor_id")
                && finder.options().sensorId == null) {
            throw new Unclear((survey.tellsRepeatsApart(column) ? "rows with the same time" : "its rows")
                    + " differ in " + show(column) + some
                    + ", so they are not plainly of one sensor; say --column sensor_id=" + (column + 1)
                    + ", or keep one value with " + where + orIgnore(column));
        }
    }

    private void warnOfUnreadMeasures(Consumer<String> warnings) {
        if (columns.has(Kind.MEASURE)) {
            List<String> undeclared = survey.measures().stream()
                    .filter(name -> finder.measureCalled(name).isEmpty())
                    .limit(10)
                    .toList();
            if (!undeclared.isEmpty()) {
                warnings.accept("the rows of " + String.join(", ", undeclared) + " are skipped; to keep one, set "
                        + Measure.PREFIX + "NAME.field to that name");
            }
        } else if (finder.kind().hasMeasures(finder.settings()) && !unused.isEmpty()) {
            finder.settings().sensors().measureNames().stream()
                    .filter(measure -> !survey.hasField(measure))
                    .forEach(measure -> warnings.accept("no column is plainly " + measure + "; if one is, say --column "
                            + measure + "=NAME_OR_NUMBER"));
        }
    }

    private void warnOfCurrencies(int column, Consumer<String> warnings) {
        List<String> currencies = survey.profile(column).categories();
        if (ColumnNames.plain(names.get(column)).contains("currency") && !currencies.isEmpty()) {
            warnings.accept(show(column) + " has " + currencies.size()
                    + " currencies, and no amount is converted; --where " + (column + 1) + "=VALUE keeps one");
        }
    }

    private void warnOfMissingAmount(Consumer<String> warnings) {
        String amount = finder.kind().stream().amountField();
        if (finder.kind().stream().isBuiltIn() && !columns.has(amount)) {
            List<Integer> numeric = unused.stream()
                    .filter(column ->
                            survey.profile(column).mostly(cell -> cell.matches("\\D{0,4}\\d[\\d.,' ]*\\D{0,4}")))
                    .toList();
            String cure = "; if it is " + ColumnNames.show(numeric, " or ", names) + ", say --column " + amount
                    + "=NAME_OR_NUMBER";
            warnings.accept("no column is plainly " + amount + ", so it stays empty" + (numeric.isEmpty() ? "" : cure));
        }
    }

    /** A name with a dot may lead into an object, which is not looked into here. */
    private void warnOfMissingDeclared(Consumer<String> warnings) {
        for (DeclaredField field : DeclaredField.of(finder.kind(), finder.settings())) {
            boolean isKey = field.form() == DeclaredField.Form.KEY;
            if (survey.rows() > 0
                    && !survey.hasField(field.name())
                    && !field.name().contains(".")
                    && (isKey || !unused.isEmpty())) {
                warnings.accept("no column is plainly " + field.name()
                        + (isKey ? ", so no row finds anything by it" : ", so it stays empty")
                        + "; if one is, say --column " + field.name() + "=NAME_OR_NUMBER");
            }
        }
    }

    private String show(int column) {
        return ColumnNames.show(column, names);
    }

    private static String orIgnore(int column) {
        return ", or leave it out with --ignore " + (column + 1);
    }
}
