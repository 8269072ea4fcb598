package io.lowwater.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DwdSettingsTest {
    private static final String JOIN = "streams.r.id=id joins.j.left=payments joins.j.right=r joins.j.left-key=txn ";

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "joins.j;drop.left=orders | needs another name",
                "joins.order_detail.left=orders | Lowwater's own",
                "joins.j_outer.left=orders joins.j_outer.right=r joins.j_outer.left-key=a | both give the schema the name dwd_j_outer",
                "streams.r.columns.id=text | both give dwd_j the name r_id",
                "orders.columns.time=text | both give dwd_order_detail the name order_time",
                "streams.r.columns.a\"b=text | cannot name a column",
                "streams.r.columns.名名名名名名名名名名名名名名名名名名名名名=text | longer than PostgreSQL's 63 bytes",
                "streams.r.columns.a=varchar | one of text, bigint",
                "joins.j.right=nothing | which is no stream",
                "orders.payments.enabled=false | which is switched off",
                "streams.r.lookups.sku=sku_id | not declared under dimensions",
                "streams.r.drop=TXN | takes away txn",
                "streams.r.drop=[a,b] | without brackets or indexes",
                "streams.r.keep=contacts.0.phone | without brackets or indexes",
                "joins.j.right-key=items[0].sku streams.r.drop=items | takes away items[0].sku",
                "streams.current.id=id | a keyword of SQL",
                "streams.r.column-fields.a=b | names no typed column",
                "streams.lines.id=id | or set orders.enabled to false",
                "streams.r.id=, | a field, or a list of fields",
                "streams.r.topic=orders | two settings name the topic orders",
                "orders.format=maxwell orders.cdc.topic=all streams.r.table=payments | both read the table payments",
                "joins.j.lower=2s joins.j.upper=1s | joins.j.lower is above",
                "sensors.enabled=false sensors.rollups=day | no windows for rollups"
            },
            quoteCharacter = '`')
    void whatDoesNotFitIsRefusedWithItsCause(String given, String cause) {
        assertThatThrownBy(() -> settings(JOIN + given))
                .isInstanceOf(SettingsException.class)
                .hasMessageContaining(cause);
    }

    @Test
    void aDeclaredJoinHasNoBoundsAndATopicOfItsName() {
        JoinSettings join =
                settings(JOIN.replace(".j.", ".pay_check.")).dwd().joins().get(2);

        assertThat(join.topic()).isEqualTo("dwd-pay-check");
        assertThat(join.right().key()).containsExactly("txn");
        assertThat(join.asSettings())
                .containsEntry("joins.pay_check.lower", "unbounded")
                .containsEntry("joins.pay_check.upper", "unbounded");
    }

    @Test
    void aDimensionThatBothSidesLookUpHasTheSecondSidesNameBeforeItsColumns() {
        DwdSettings dwd = settings("dimensions.d.columns.a=text orders.lookups.d=x orders.lines.lookups.d=y")
                .dwd();
        assertThat(Lookup.of(dwd, dwd.join("lines")))
                .flatMap(lookup -> lookup.columns().keySet())
                .containsExactly("d_a", "lines_d_a");
    }

    @Test
    void aStreamNeedsNoJoinAndMayHaveABuiltInNameWhileThoseAreOff() {
        assertThat(settings("orders.enabled=false streams.orders.id=id").dwd().streams())
                .map(StreamSettings::relation)
                .containsExactly("ods_orders");
    }

    @Test
    void aTypedColumnWithTheNameOfOneOfLowwatersOwnIsStoredUnderAnother() {
        assertThat(settings("dimensions.d.columns.xmin=numeric").dwd().stream("dim_d")
                        .typedColumns())
                .map(StreamColumn::stored)
                .containsExactly("xmin$typed");
    }

    @Test
    void whatIsSwitchedOffHasNoTopic() {
        assertThat(settings("sensors.enabled=false orders.payments.enabled=false")
                        .topics())
                .containsExactlyInAnyOrder("orders", "order-lines", "orders-late", "dwd-order-detail");
        assertThat(settings("orders.enabled=false").topics())
                .containsExactlyInAnyOrder("sensor-readings", "sensor-readings-late");
    }

    @Test
    void variablesSetKeysWithNamesInThem() {
        assertThat(new SettingsOptions()
                        .given(Map.of(
                                "LOWWATER_JOINS_PAY_CHECK_LEFT_KEY",
                                "a",
                                "LOWWATER_STREAMS_BANK_RECEIPTS_COLUMNS_TXN_ID",
                                "b",
                                "LOWWATER_ORDERS_LINES_LOOKUPS_SKU",
                                "c")))
                .containsOnlyKeys(
                        "joins.pay_check.left-key", "streams.bank_receipts.columns.txn_id", "orders.lines.lookups.sku");
    }

    private static Settings settings(String pairs) {
        Map<String, String> given = new HashMap<>();
        Stream.of(pairs.split(" ")).forEach(pair -> given.put(pair.split("=")[0], pair.split("=")[1]));
        return Settings.of(given);
    }
}
