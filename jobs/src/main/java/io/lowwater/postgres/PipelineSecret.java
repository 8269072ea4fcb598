package io.lowwater.postgres;

import io.lowwater.config.Secret;
import java.io.Serializable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.UUID;

/**
 * A random value that only the pipeline's database holds. Whoever can read a topic, but not that value, cannot test a guess against a salted hash. A release fixes the form of the salted text.
 */
public record PipelineSecret(Secret value) implements Serializable {

    public static PipelineSecret read(Connection connection) throws SQLException {
        return Sql.one(
                connection,
                "select secret from pipeline_secret",
                row -> new PipelineSecret(new Secret(row.getString(1))));
    }

    /** A secret for work that stores nothing. */
    public static PipelineSecret random() {
        return new PipelineSecret(new Secret(UUID.randomUUID().toString()));
    }

    /** The text with the salt before it, to be hashed. */
    public String salted(String text) {
        return value.reveal() + text;
    }
}
