package io.lowwater.sensors.reading;

import io.lowwater.config.Measure;
import io.lowwater.core.Position;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What one sensor measured at one time, in epoch milliseconds. The values are an array because Flink serializes the record as a POJO.
 *
 * @param values at least one, and at most one for each measure
 */
@SuppressWarnings("ArrayRecordComponent")
public record Reading(String sensorId, long ts, Value[] values, Position position) {
    /** One measure's value. */
    public record Value(String measure, double number) {
        public boolean isTemperature() {
            return measure.equals(Measure.TEMPERATURE);
        }
    }

    /** A reading of the temperature alone. */
    public Reading(String sensorId, long ts, double temperature, Position position) {
        this(sensorId, ts, new Value[] {new Value(Measure.TEMPERATURE, temperature)}, position);
    }

    /** The values of a row of numbers, which has one for each of the measures, and NaN for an absent one. */
    public static Value[] present(String[] measures, double[] numbers) {
        Value[] values = new Value[measures.length];
        int count = 0;
        for (int i = 0; i < measures.length; i++) {
            if (!Double.isNaN(numbers[i])) {
                values[count++] = new Value(measures[i], numbers[i]);
            }
        }
        return count == values.length ? values : Arrays.copyOf(values, count);
    }

    /** The measure's value, or NaN if the reading has none. */
    public double number(String measure) {
        for (Value value : values) {
            if (value.measure().equals(measure)) {
                return value.number();
            }
        }
        return Double.NaN;
    }

    /** The temperature, or NaN if the reading has none. */
    public double temperature() {
        return number(Measure.TEMPERATURE);
    }

    /** The reading with only the values that pass the test, or null if none does. */
    public @Nullable Reading only(Predicate<Value> test) {
        Value[] kept = Arrays.stream(values).filter(test).toArray(Value[]::new);
        return kept.length == 0 ? null : new Reading(sensorId, ts, kept, position);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Reading that
                && sensorId.equals(that.sensorId)
                && ts == that.ts
                && Arrays.equals(values, that.values)
                && position.equals(that.position);
    }

    @Override
    public int hashCode() {
        return Objects.hash(sensorId, ts, position);
    }

    @Override
    public String toString() {
        return sensorId + " at " + ts + " " + Arrays.toString(values) + " " + position;
    }
}
