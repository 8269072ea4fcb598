package io.lowwater.format.envelope;

import io.lowwater.core.Limits;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import io.lowwater.format.Refusal.Reason;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Base64;
import java.util.regex.Pattern;

/** Debezium's decimals. As an id, one loses the zeros after its point, so that it equals the same integer in another table. */
final class EncodedDecimals {
    /** PostgreSQL allows a thousand digits, which take 556 characters. */
    private static final Pattern BASE64 = Pattern.compile("[A-Za-z0-9+/]{2,600}+={0,2}");

    private EncodedDecimals() {}

    static boolean isBase64(String text) {
        return text.length() % 4 == 0 && BASE64.matcher(text).matches();
    }

    /** Whether the value has the form of a decimal that carries its own scale. */
    static boolean isStruct(JsonValue value) {
        return value.members().size() == 2
                && value.get("scale").isLong()
                && isBase64(value.get("value").text());
    }

    static JsonValue ofStruct(JsonValue value, boolean isId) {
        if (!isStruct(value)) {
            throw Reason.BAD_NUMBER.because(
                    value.name() + " is " + Refusal.quote(value.text()) + "; expected a scale and a value in base64");
        }
        return ofBase64(
                value.get("value").named(value.name()),
                Long.parseLong(value.get("scale").text()),
                isId);
    }

    static JsonValue ofBase64(JsonValue value, long scale, boolean isId) {
        if (!isBase64(value.text()) || Math.abs(scale) > Limits.NUMBER_LENGTH) {
            throw Reason.BAD_NUMBER.because(
                    value.name() + " is " + Refusal.quote(value.text()) + "; expected a decimal in base64");
        }
        return of(
                value.name(),
                new BigDecimal(new BigInteger(Base64.getDecoder().decode(value.text())), (int) scale),
                isId);
    }

    /** Kafka Connect writes a decimal as a number under {@code decimal.format=NUMERIC}. */
    static JsonValue ofNumber(JsonValue value, boolean isId) {
        return isId && value.text().matches("-?\\d{1,500}\\.\\d{1,400}")
                ? of(value.name(), new BigDecimal(value.text()), true)
                : value;
    }

    private static JsonValue of(String name, BigDecimal number, boolean isId) {
        return JsonValue.ofNumber(name, isId ? number.stripTrailingZeros() : number);
    }
}
