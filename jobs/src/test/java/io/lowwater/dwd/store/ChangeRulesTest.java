package io.lowwater.dwd.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.dwd.decode.BuiltInRow;
import io.lowwater.dwd.decode.Change;
import io.lowwater.format.Decoding;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChangeRulesTest {
    private static final String KEY = "{'schema':{},'payload':{'line_id':10}}";
    private static final long NOW = Decoding.NOW;

    @Test
    void theKafkaKeyFindsARowWhoseDeleteHasFillers() {
        Changes changes = new Changes("debezium")
                .keyed(KEY, postgres("c", null, line(1, 10, 5)), postgres("u", null, line(2, 10, 6)));
        assertThat(changes.rows()).containsExactly("2/10 6");
        assertThat(changes.keyed(KEY, postgres("d", line(0, 10, 0), null)).rows())
                .isEmpty();
        assertThat(changes.letters).isEmpty();
    }

    @Test
    void withoutAKeySuchChangesAreDeadLettersThatNameTheSetting() {
        String[] messages = {
            postgres("c", null, line(1, 10, 5)),
            postgres("u", null, line(1, 10, 6)),
            postgres("u", null, line(2, 10, 7)),
            postgres("d", line(0, 10, 0), null)
        };
        Changes changes = new Changes("debezium").send(messages);
        assertThat(changes.rows()).containsExactly("1/10 6");
        assertThat(changes.refusals())
                .hasSize(2)
                .allMatch(letter -> letter.matches("unknown_key.*orders.lines.primary-key.*"));
        assertThat(new Changes("debezium", "orders.lines.primary-key=line_id")
                        .send(messages)
                        .rows())
                .isEmpty();
    }

    @Test
    void aKeyThatOnlyPartitionsLosesNoRow() {
        String[] two = {postgres("c", null, line(1, 10, 5)), postgres("c", null, line(1, 11, 5))};
        assertThat(new Changes("debezium").keyed("{'order_id':1}", two).rows()).hasSize(2);
        assertThat(new Changes("debezium").keyed("{'tenant':1}", two).rows()).hasSize(2);
        assertThat(new Changes("debezium").keyed("{'amount':5}", two).refusals())
                .singleElement()
                .asString()
                .contains("replaced another row with the same amount", "orders.lines.primary-key");
    }

    @Test
    void aKeyThatIsUsedAgainGoesToTheNewRowEvenBeforeTheTruncateArrives() {
        String first = at(100, postgres("c", null, line(1, 10, 5).replace("{", "{'id':1,")));
        String second = at(300, postgres("c", null, line(2, 11, 6).replace("{", "{'id':1,")));
        Changes changes = new Changes("debezium").keyed("{'id':1}", first, second);
        assertThat(changes.send(1, NOW, null, at(200, postgres("t", null, null)))
                        .rows())
                .containsExactly("2/11 6");

        Changes told = new Changes("debezium", "orders.lines.primary-key=id").send(first, second);
        assertThat(told.rows()).containsExactly("2/11 6");
        assertThat(told.letters).isEmpty();
    }

    @Test
    void aDeleteThatHasOnlyTheOrderIdNamesTheSettingButALineNumberedZeroIsDeleted() {
        String[] messages = {
            postgres("c", null, line(1, 10, 5)),
            postgres("d", "{'order_id':1,'line_id':0,'ts':'1970-01-01T00:00:00Z'}", null)
        };
        assertThat(new Changes("debezium").keyed("{'order_id':1}", messages).refusals())
                .singleElement()
                .asString()
                .contains("orders.lines.primary-key");
        assertThat(new Changes("debezium", "orders.lines.primary-key=order_id")
                        .send(messages)
                        .rows())
                .isEmpty();

        Changes full =
                new Changes("debezium").send(postgres("c", null, line(1, 0, 5)), postgres("d", line(1, 0, 5), null));
        assertThat(full.rows()).isEmpty();
        assertThat(full.letters).isEmpty();
    }

    @Test
    void flattenedLinesWithoutAKeyNameTheSetting() {
        String[] messages = {
            line(1, 10, 5).replace("}", ",'__deleted':'false'}"),
            line(2, 10, 5).replace("}", ",'__deleted':'false'}"),
            "{'line_id':10,'order_id':0,'__deleted':'true'}"
        };
        assertThat(new Changes("debezium").send(messages).refusals())
                .hasSize(3)
                .allMatch(letter -> letter.contains("orders.lines.primary-key"));
        Changes told = new Changes("debezium", "orders.lines.primary-key=line_id").send(messages[0], messages[1]);
        assertThat(told.rows()).containsExactly("2/10 5");
        assertThat(told.send(messages[2]).rows()).isEmpty();
    }

    @Test
    void aCarriedColumnThatCannotBeStoredIsLeftOut() {
        String deep = "[".repeat(63) + "]".repeat(63);
        String columns = ",'deep':" + deep + ",'huge':{'a':1e500},'nul':'\\u0000','kept':1,'__deleted':'false'}";
        Changes changes = new Changes("debezium").keyed(KEY, line(1, 10, 5).replace("}", columns));
        assertThat(changes.live()).extracting(BuiltInRow::extra).containsExactly("{\"deep\":" + deep + ",\"kept\":1}");
        assertThat(changes.letters).isEmpty();

        changes.keyed(KEY, line(1, 10, 5).replace("}", ",'sku_id':" + deep + ",'__deleted':'false'}"));
        assertThat(changes.refusals()).singleElement().asString().contains("bad_text", "sku_id");
    }

    @Test
    void aTruncateSparesATableOfTheSameNameInAnotherSchemaAndALaterSnapshotWithoutATime() {
        String source = "'source':{";
        Changes changes = new Changes("debezium")
                .send(0, NOW, KEY, postgres("c", null, line(1, 10, 5)).replace(source, source + "'schema':'shop',"))
                .send(
                        0,
                        NOW + 9,
                        KEY,
                        postgres("r", null, line(1, 11, 5)).replace(source, source + "'schema':'staging','ts_ms':0,"))
                .send(
                        1,
                        NOW + 5,
                        null,
                        postgres("t", null, null).replace(source, source + "'schema':'staging','ts_ms':7,"));
        assertThat(changes.rows()).containsExactlyInAnyOrder("1/10 5", "1/11 5");
    }

    @Test
    void aLaterOffsetWinsWhateverTheClock() {
        Changes changes = new Changes("maxwell")
                .send(0, NOW, null, maxwell("insert", line(1, 10, 5), null))
                .send(0, NOW - 50, null, maxwell("update", line(1, 10, 6), "{'amount':5}"));
        assertThat(changes.rows()).containsExactly("1/10 6");
    }

    @Test
    void aLineThatIsDeletedAndInsertedUnderAnotherKeyInOneMillisecondStays() {
        String first = line(1, 10, 5).replace("{", "{'id':7,");
        String second = line(1, 10, 6).replace("{", "{'id':8,");
        Changes changes = new Changes("debezium")
                .send(2, NOW, "{'id':7}", postgres("c", null, first))
                .send(0, NOW, "{'id':8}", postgres("c", null, second));
        assertThat(changes.rows()).hasSize(2);
        assertThat(changes.send(2, NOW, "{'id':7}", postgres("d", "{'id':7,'order_id':0,'line_id':0}", null))
                        .rows())
                .containsExactly("1/10 6");
    }

    @Test
    void acrossPartitionsTheSourcesLogGoesBeforeKafkasClock() {
        Changes changes = new Changes("debezium")
                .send(0, NOW, KEY, at(100, postgres("c", null, line(1, 10, 5))))
                .send(1, NOW - 50, KEY, at(300, postgres("u", null, line(1, 10, 7))))
                .send(0, NOW + 50, KEY, at(200, postgres("u", null, line(1, 10, 6))));
        assertThat(changes.rows()).containsExactly("1/10 7");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"{'database':'d','table':'order_lines','pk.line_id':11}", "['d','order_lines',[{'line_id':11}]]"
            })
    void aMinimalUpdateOfTheKeyKeepsTheOtherColumns(String key) {
        Changes changes = new Changes("maxwell")
                .keyed(
                        key,
                        maxwell("insert", line(1, 10, 5), null),
                        maxwell("update", "{'line_id':11}", "{'line_id':10}"));
        assertThat(changes.rows()).containsExactly("1/11 5");
        assertThat(changes.keyed(key, maxwell("delete", "{'line_id':11}", null)).rows())
                .isEmpty();
    }

    @Test
    void minimalUpdatesThatAreSentAgainAcrossKeyChangesLoseNoColumn() {
        String[] updates = {
            maxwell("update", "{'line_id':10,'order_id':2,'ts':1714557600}", "{}"),
            maxwell("update", "{'line_id':11}", "{'line_id':10}"),
            maxwell("update", "{'line_id':12}", "{'line_id':11}")
        };
        Changes changes = new Changes("maxwell", "orders.lines.primary-key=line_id")
                .send(maxwell("insert", line(1, 10, 5), null))
                .send(updates)
                .send(updates);
        assertThat(changes.rows()).containsExactly("2/12 5");
        assertThat(changes.letters).isEmpty();
    }

    @Test
    void aFilteredRowComesInThroughAnUpdateThatHasOnlyTheFiltersColumn() {
        Changes changes = new Changes("maxwell", "orders.lines.filter=state=paid", "orders.lines.primary-key=line_id")
                .send(
                        maxwell("insert", "{'order_id':1,'line_id':10,'ts':null,'amount':5,'state':'open'}", null),
                        maxwell("update", "{'line_id':10,'ts':1714557600}", "{}"));
        assertThat(changes.rows()).isEmpty();
        assertThat(changes.send(maxwell("update", "{'line_id':10,'state':'paid'}", "{}"))
                        .rows())
                .containsExactly("1/10 5");
        assertThat(changes.send(maxwell("update", "{'line_id':10}", "{'amount':5}"))
                        .rows())
                .containsExactly("1/10 null");
        assertThat(changes.send(maxwell("update", "{'line_id':10,'state':'void'}", "{}"))
                        .rows())
                .isEmpty();
        assertThat(changes.letters).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "'__debezium_unavailable_value'",
                "['__debezium_unavailable_value']",
                "'X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=='"
            })
    void aPlaceholderTakesTheStoredValueOrIsADeadLetter(String placeholder) {
        String update = postgres("u", null, line(1, 10, 6).replace("{", "{'note':" + placeholder + ","));
        Changes changes = new Changes("debezium").keyed(KEY, update);
        assertThat(changes.refusals()).singleElement().asString().contains("partial_row", "REPLICA IDENTITY FULL");
        changes.keyed(KEY, postgres("r", null, line(1, 10, 5).replace("{", "{'note':'long','dropped':1,")), update);
        assertThat(changes.live()).extracting(BuiltInRow::extra).containsExactly("{\"note\":\"long\"}");
        assertThat(changes.keyed(KEY, postgres("d", line(0, 10, 0), null), update)
                        .rows())
                .isEmpty();
        assertThat(changes.letters).hasSize(1);
        assertThat(changes.keyed(KEY, update.replace("'u'", "'c'")).letters).hasSize(2);
    }

    @Test
    void aRefusedUpdateEndsTheOldVersionAndALaterOneBuildsOnIt() {
        Changes changes = new Changes("maxwell")
                .send(
                        maxwell("insert", line(1, 10, 5), null),
                        maxwell("update", "{'order_id':1,'line_id':10,'ts':'never','amount':6}", "{}"));
        assertThat(changes.rows()).isEmpty();
        assertThat(changes.refusals()).singleElement().asString().startsWith("bad_time");
        assertThat(changes.send(maxwell("update", "{'order_id':1,'line_id':10,'ts':1714557600}", "{}"))
                        .rows())
                .containsExactly("1/10 6");
    }

    @Test
    void onlyTheLargestCarriedFieldsAreLeftOutAndTheyComeBackWhenSmall() {
        String large = "{'order_id':1,'line_id':10,'a':'" + "é".repeat(40_000) + "','b':'" + "b".repeat(70_000) + "'}";
        Changes changes = new Changes("maxwell")
                .send(
                        maxwell("insert", line(1, 10, 5).replace("{", "{'a':'old',"), null),
                        maxwell("update", large, "{}"));
        assertThat(changes.live().get(0).extra()).startsWith("{\"b\":").hasSize(70_008);
        changes.send(maxwell("update", "{'order_id':1,'line_id':10,'a':'new'}", "{}"));
        assertThat(changes.live().get(0).extra()).contains("\"a\":\"new\"");
        assertThat(changes.letters).isEmpty();
    }

    @Test
    void shardsMayRepeatEachOthersKeysAndATruncateEmptiesOne() {
        Changes changes = new Changes("debezium", "orders.lines.table=order_lines_*")
                .keyed(
                        KEY,
                        postgres("c", null, line(1, 10, 5)).replace("order_lines", "order_lines_1"),
                        postgres("c", null, line(2, 10, 6)).replace("order_lines", "ORDER_LINES_2"));
        assertThat(changes.rows()).hasSize(2);
        assertThat(changes.send(postgres("t", null, null).replace("order_lines", "order_lines_1"))
                        .rows())
                .containsExactly("2/10 6");
    }

    @Test
    void aTruncateInAnotherPartitionGoesByTheSourcesLog() {
        Changes changes = new Changes("debezium")
                .send(0, NOW + 1, KEY, at(100, postgres("c", null, line(1, 10, 5))))
                .send(0, NOW - 1, KEY, at(300, postgres("c", null, line(1, 11, 5))))
                .send(1, NOW, null, at(200, postgres("t", null, null)));
        assertThat(changes.rows()).containsExactly("1/11 5");
    }

    @Test
    void aFlattenedRecordIsReadAndOneThatCouldHideDeletesIsRefused() {
        String row = line(1, 10, 5);
        Changes changes = new Changes("debezium")
                .keyed(KEY, row.replace("}", ",'payload':1,'__deleted':'false','__table':'order_lines'}"));
        assertThat(changes.live()).extracting(BuiltInRow::extra).containsExactly("{\"payload\":1}");
        assertThat(changes.keyed(KEY, "{'line_id':10,'order_id':0,'__deleted':'true','__table':'order_lines'}")
                        .rows())
                .isEmpty();
        assertThat(changes.send(row).refusals())
                .singleElement()
                .asString()
                .contains("delete.tombstone.handling.mode=rewrite");
    }

    @Test
    void theKeyThatMaxwellSendsInPlaceOfATooLargeRowIsReportedUnlessItIsADelete() {
        String keyOnly = "{'table':'order_lines','type':'%s','reason':'RecordTooLargeException','data':{'line_id':10}}";
        Changes changes = new Changes("maxwell", "orders.lines.primary-key=line_id")
                .send(
                        "{'table':'order_lines','type':'insert','data':" + line(1, 10, 5) + "}",
                        keyOnly.formatted("update"));
        assertThat(changes.rows()).containsExactly("1/10 5");

        assertThat(changes.send(keyOnly.formatted("delete")).rows()).isEmpty();
        assertThat(changes.refusals())
                .singleElement()
                .asString()
                .startsWith("partial_row: Maxwell sent only the key")
                .contains("max.message.bytes");
    }

    @Test
    void eachOfCanalsRowsHasItsOwnIndexAndFate() {
        Changes changes = new Changes("canal")
                .send("{'table':'order_lines','type':'INSERT','data':[" + line(1, 1, 5) + ",{}," + line(1, 2, 5)
                        + "]}");
        assertThat(changes.live())
                .extracting(record -> record.position().index())
                .containsExactly(0, 2);
        assertThat(changes.letters)
                .extracting(letter -> letter.position().index())
                .containsExactly(1);
        assertThat(changes.send("{'table':'order_lines','type':'TRUNCATE','isDdl':true}")
                        .rows())
                .isEmpty();
    }

    @Test
    void ddlAndOtherTablesAreSkippedByCauseButAnotherFormatIsRefused() {
        Changes changes = new Changes("maxwell")
                .send(
                        "{'type':'table-alter'}",
                        "{'table':'cart','type':'insert','data':{}}",
                        "[]",
                        "{'type':'INSERT'}");
        assertThat(changes.counts.skipped())
                .containsOnlyKeys(Change.Outcome.NOTICE, Change.Outcome.OTHER_TABLE, Change.Outcome.TOMBSTONE);
        assertThat(changes.refusals()).singleElement().asString().contains("orders.format");
    }

    static String line(int order, int line, int amount) {
        return "{'order_id':" + order + ",'line_id':" + line + ",'ts':'2024-05-01T10:00:00Z','amount':" + amount + "}";
    }

    private static String postgres(String op, String before, String after) {
        return "{'op':'" + op + "','before':" + before + ",'after':" + after
                + ",'source':{'connector':'postgresql','table':'order_lines'}}";
    }

    private static String at(long lsn, String message) {
        return message.replace("'source':{", "'source':{'lsn':" + lsn + ",");
    }

    private static String maxwell(String type, String data, String old) {
        return "{'table':'order_lines','type':'" + type + "','data':" + data + ",'old':" + old + "}";
    }
}
