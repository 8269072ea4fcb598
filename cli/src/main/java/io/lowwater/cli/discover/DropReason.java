package io.lowwater.cli.discover;

import io.lowwater.dwd.source.SourceColumn;
import io.lowwater.dwd.source.ValueKind;
import java.util.EnumSet;
import java.util.Optional;
import java.util.regex.Pattern;

/** Why a column is listed under {@code drop}. */
enum DropReason {
    PERSONAL("It looks personal or secret."),
    GENERATED("It is generated, and so is not in the source's log."),
    UNKNOWN_TYPE("Lowwater cannot compare values of its type.");

    private static final Pattern SECRET_OR_CONTACT = words(
            "e_?mail|mail|(tele|cell|mobile)?phone|mobile|tel|fax|pass(word|wd|phrase)|pwd|secret|token|salt|(api|private|access)_?key|"
                    + "ssn|passport|iban|cvv|cvc|credit_?card|card_?(number|num|no|holder)|(tax|national)_?(id|number|code)|id_card|"
                    + "(first|last|full|given|family|middle|nick|user|real|contact|customer|billing|shipping)_?name|surname|login|consignee|recipient|"
                    + "address|addr|street|post(al)?_?code|zip(_?code)?|ip|latitude|longitude");

    private static final Pattern BIRTH = words("birth(day|date)?|born|dob");
    private static final Pattern OF_A_PERSON = words("name|picture|photo|avatar|gender");
    private static final Pattern PEOPLE =
            words("(customer|user|person|employee|member|contact|client|account|buyer|patient)s?|people|staff");

    private final String sentence;

    DropReason(String sentence) {
        this.sentence = sentence;
    }

    /** A flag or a time, such as {@code email_verified}, tells nothing of the value that it is named after. */
    static Optional<DropReason> of(String table, SourceColumn column) {
        String name = Names.snakeCase(column.name());
        boolean isFlagOrTime = EnumSet.of(ValueKind.BOOLEAN, ValueKind.DATE, ValueKind.TIMESTAMP, ValueKind.INSTANT)
                .contains(column.kind());
        if (!column.isLogged() || column.kind() == ValueKind.UNKNOWN) {
            return Optional.of(column.isLogged() ? UNKNOWN_TYPE : GENERATED);
        }
        boolean isPersonal = BIRTH.matcher(name).find()
                || (!isFlagOrTime
                        && (SECRET_OR_CONTACT.matcher(name).find()
                                || (PEOPLE.matcher(Names.snakeCase(table)).find()
                                        && OF_A_PERSON.matcher(name).find())));
        return isPersonal ? Optional.of(PERSONAL) : Optional.empty();
    }

    String sentence() {
        return sentence;
    }

    private static Pattern words(String alternatives) {
        return Pattern.compile("(^|_)(" + alternatives + ")\\d*(_|$)");
    }
}
