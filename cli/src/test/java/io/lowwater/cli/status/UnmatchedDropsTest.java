package io.lowwater.cli.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.Refusal;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UnmatchedDropsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            email          |       | {'email':'a','note':1}                                |
            EMAIL          |       | {'email':null,'note':1}                               |
            emial          |       | {'email':'a'}                                         | email
            email          |       | {'email':'a','note':1} {'email_address':'a','note':1} | email_address
            email          | Email | {'email':'a','note':1} {'email_address':'a','note':1} |
            email          |       | {'email':'a','note':1} {'note':1}                     |
            email          |       | {'order_id':1,'ts':1}                                 |
            address.street |       | {'address':null,'note':1}                             |
            address.street |       | {'address':'{\\'street\\':1}','note':1}               |
            address.street |       | {'address':{'street':1}} {'address':{'road':1}}       | address.road
            items.phone    |       | {'items':[{'phone':1}]} {'items':[{'tel':1}]}         | items.tel
            """)
    void aNameIsSuspectIfAFieldIsStoredThatCameAfterItsLastMatch(
            String drop, String optional, String rows, String suspect) {
        DwdSettings dwd = Settings.of(Map.of("orders.drop", drop, "orders.optional", optional == null ? "" : optional))
                .dwd();
        UnmatchedDrops check = new UnmatchedDrops(dwd, dwd.stream(StreamDeclaration.ORDERS));
        for (String row : rows.split(" ")) {
            check.add(JsonSelection.EVERYTHING.read(row.replace('\'', '"').getBytes(UTF_8)), 0);
        }

        if (suspect == null) {
            assertThat(check.problems()).isEmpty();
        } else {
            assertThat(check.problems())
                    .singleElement()
                    .asString()
                    .contains("names " + drop, "store " + Refusal.quote(suspect) + ".");
        }
    }
}
