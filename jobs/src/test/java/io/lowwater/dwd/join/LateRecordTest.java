package io.lowwater.dwd.join;

import static io.lowwater.format.Damage.check;
import static io.lowwater.format.Damage.damage;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.lowwater.core.Times;
import io.lowwater.dwd.decode.DecodersTest;
import io.lowwater.dwd.rows.StoredRow;
import io.lowwater.dwd.store.Changes;
import io.lowwater.format.Decoding;
import java.util.List;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.statistics.Statistics;

class LateRecordTest {
    private static final Join JOIN = JoinTask.LINES_JOIN;

    @Property(tries = 30_000, seed = "2")
    void anyDamagedLineHasAnOutcomeThatCanBeStoredAndNamedOnTheLateTopic(@ForAll long seed) {
        Random random = new Random(seed);
        String format = List.of("json", "maxwell", "canal", "debezium").get(random.nextInt(4));
        List<StoredRow> accepted = DecodersTest.apply(format, damage(DecodersTest.ONE_LINE.get(format), random))
                .stored();
        Statistics.collect(accepted.isEmpty());
        Statistics.coverage(cases -> cases.check(false).count(count -> count > 300));
        for (StoredRow row : accepted) {
            Arriving late = Arriving.of(JOIN.right(), row);
            if (late.entry().time() != Times.NONE) {
                byte[] message = LateRecord.message(JOIN, late, "p");
                assertNames(message, "p", late.entry());
                check(Decoding.of(LateRecord.decoder("p"), damage(new String(message, UTF_8), random)));
            }
        }
    }

    @Example
    void aMessageNamesItsRowToItsOwnPipelineAloneAndShowsNoOtherField() {
        Changes changes = new Changes("json")
                .send("{'order_id':1,'line_id':2,'ts':1714557600,'amount':7,'email':'ann@example.org'}");
        Arriving late = Arriving.of(JOIN.right(), changes.stored().get(0));
        byte[] message = LateRecord.message(JOIN, late, "ours");
        assertNames(message, "ours", late.entry());
        assertThat(new String(message, UTF_8)).contains("\"amount\":7").doesNotContain("email", "ann@");
        assertThat(Decoding.of(LateRecord.decoder("theirs"), message).skipped).isOne();
    }

    private static void assertNames(byte[] message, String pipeline, Entry row) {
        assertThat(Decoding.of(LateRecord.decoder(pipeline), message).records)
                .extracting(
                        LateRecord::join,
                        late -> late.entry().isLeft(),
                        late -> late.entry().key(),
                        late -> late.entry().token(),
                        LateRecord::unstored)
                .containsExactly(tuple("lines", row.isLeft(), row.key(), row.token(), null));
    }
}
