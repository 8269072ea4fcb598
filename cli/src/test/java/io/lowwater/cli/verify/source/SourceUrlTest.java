package io.lowwater.cli.verify.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.testing.Cli;
import io.lowwater.config.SourceUrl;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SourceUrlTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "jdbc:sqlserver://127.0.0.1;password=hunter2",
                "postgresql://me:hunter2@127.0.0.1/shop",
                "jdbc:mysql://me:hunter2@127.0.0.1/shop",
                "jdbc:postgresql://127.0.0.1/shop&password=hunter2"
            })
    void anotherKindOfUrlIsRefusedWithoutBeingQuoted(String url) {
        assertThat(Cli.run("verify", "--source", url).exits(2).err())
                .contains("another kind of URL", "jdbc:postgresql://HOST")
                .doesNotContain("hunter2");
    }

    @Test
    void optionsAreDecodedAsTheUrlsOwnDriverWould() {
        SourceUrl mysql = SourceUrl.parse("jdbc:mysql://127.0.0.1:3306/shop?user=me&password=a%26b=c");
        assertThat(mysql.address()).isEqualTo("jdbc:mysql://127.0.0.1:3306/shop");
        assertThat(mysql.option("password")).hasValue("a&b=c");
        assertThat(SourceUrl.parse("jdbc:mariadb://[::1]/shop?password=5%+").option("password"))
                .hasValue("5%+");
    }

    @Test
    void aSettingsFileGetsTheOptionsButNoLogin() {
        assertThat(SourceUrl.parse("jdbc:postgresql://db/shop?user=me&password=a&sslpassword=b&sslmode=require")
                        .withoutLogin())
                .isEqualTo("jdbc:postgresql://db/shop?sslmode=require");
    }
}
