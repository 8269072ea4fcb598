package io.lowwater.format.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.RegistrySettings;
import io.lowwater.core.Limits;
import io.lowwater.format.JsonSelection;
import io.lowwater.format.JsonValue;
import io.lowwater.format.Refusal;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLEncoder;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import javax.net.ssl.SSLException;

/**
 * Asks a schema registry through Confluent's REST API, which other registries offer too. It uses {@link HttpURLConnection}
 * because Java 17's {@code HttpClient} cannot be closed, so its thread would outlive a job.
 */
public final class RegistryClient {
    private static final int TIMEOUT_MILLIS = 5000;

    /** The pauses between the attempts at one schema. They bridge a dropped connection, and a job goes on trying beyond them. */
    private static final List<Long> PAUSES_MILLIS = List.of(200L, 800L);

    private static final String NO_SUBJECT = "40401";
    private static final String NO_VERSION = "40402";
    private static final String NO_SCHEMA = "40403";

    private final RegistrySettings registry;

    /**
     * A schema as the registry keeps it.
     *
     * @param type {@code AVRO}, {@code JSON} or {@code PROTOBUF}
     * @param references the schemas that define the names which this one only uses
     */
    record Registered(String type, String text, List<Reference> references) {}

    /** One version of a subject, which is the registry's name for a schema's history. */
    record Reference(String subject, String version) {}

    /** An HTTP status, and the body if that is JSON. */
    private record Answer(int status, JsonValue body) {}

    public RegistryClient(RegistrySettings registry) {
        this.registry = registry;
    }

    /** Asks once, and throws {@link RegistryUnavailable} unless a registry answers and takes the login. */
    public void check() {
        Answer answer = get("/schemas/types");
        if (answer.status() != HttpURLConnection.HTTP_OK || !answer.body().isArray()) {
            throw unexpected(answer);
        }
    }

    /** The schema with this id, or nothing if the registry says that it has none. */
    Optional<Registered> find(int id) {
        return findWithRetries("/schemas/ids/" + id, Set.of(NO_SCHEMA));
    }

    /** A version that has been deleted softly still serves the messages that were written with it. */
    Optional<Registered> find(Reference reference) {
        return findWithRetries(
                "/subjects/" + encode(reference.subject()) + "/versions/" + encode(reference.version())
                        + "?deleted=true",
                Set.of(NO_SUBJECT, NO_VERSION, NO_SCHEMA));
    }

    private Optional<Registered> findWithRetries(String path, Set<String> codesOfAbsence) {
        for (long pause : PAUSES_MILLIS) {
            try {
                return findOnce(path, codesOfAbsence);
            } catch (RegistryUnavailable unavailable) {
                try {
                    Thread.sleep(pause);
                } catch (InterruptedException cancelled) {
                    Thread.currentThread().interrupt();
                    throw unavailable;
                }
            }
        }
        return findOnce(path, codesOfAbsence);
    }

    /** A proxy or a wrong path gives a 404 too, so only the registry's own error code proves that a schema is absent. */
    private Optional<Registered> findOnce(String path, Set<String> codesOfAbsence) {
        Answer answer = get(path);
        JsonValue body = answer.body();
        if (answer.status() == HttpURLConnection.HTTP_NOT_FOUND
                && codesOfAbsence.contains(body.get("error_code").text())) {
            return Optional.empty();
        }
        if (answer.status() != HttpURLConnection.HTTP_OK || !body.get("schema").isString()) {
            throw unexpected(answer);
        }
        return Optional.of(new Registered(
                body.get("schemaType").isNull()
                        ? "AVRO"
                        : body.get("schemaType").text(),
                body.get("schema").text(),
                body.get("references").members().stream()
                        .map(one -> new Reference(
                                one.get("subject").text(), one.get("version").text()))
                        .toList()));
    }

    private Answer get(String path) {
        try {
            HttpURLConnection http = (HttpURLConnection)
                    URI.create(registry.url() + path).toURL().openConnection();
            http.setConnectTimeout(TIMEOUT_MILLIS);
            http.setReadTimeout(TIMEOUT_MILLIS);
            // The password goes only to the address that the settings name.
            http.setInstanceFollowRedirects(false);
            http.setRequestProperty("Accept", "application/vnd.schemaregistry.v1+json, application/json");
            if (!registry.user().isEmpty()) {
                String login = registry.user() + ":" + registry.password().reveal();
                http.setRequestProperty(
                        "Authorization", "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)));
            }
            int status = http.getResponseCode();
            try (InputStream body =
                    status < HttpURLConnection.HTTP_BAD_REQUEST ? http.getInputStream() : http.getErrorStream()) {
                return new Answer(status, body == null ? JsonValue.ABSENT : json(body.readNBytes(Limits.RECORD_BYTES)));
            }
        } catch (SSLException e) {
            throw unavailable("has no TLS that this Java accepts (" + e.getMessage()
                    + "); check schema-registry.url, and that Java's trust store holds the registry's authority");
        } catch (IOException e) {
            throw unavailable("does not answer (" + e.getClass().getSimpleName() + ": " + e.getMessage()
                    + "); start it, or check schema-registry.url");
        }
    }

    /** The message leaves the body out, since a proxy's error page may repeat the request with its login. */
    private RegistryUnavailable unexpected(Answer answer) {
        int status = answer.status();
        String http = " (HTTP " + status + "); ";
        if (status == HttpURLConnection.HTTP_UNAUTHORIZED) {
            return unavailable(
                    registry.user().isEmpty()
                            ? "needs a login" + http + "set schema-registry.user and schema-registry.password"
                            : "refused the login" + http + "check schema-registry.user and schema-registry.password");
        }
        if (status == HttpURLConnection.HTTP_FORBIDDEN) {
            return unavailable("denies access" + http + "let schema-registry.user read the topics' schemas");
        }
        if (status >= HttpURLConnection.HTTP_INTERNAL_ERROR || status == 429) {
            return unavailable("is failing or overloaded" + http + "look at its log");
        }
        return unavailable("does not answer as a registry does" + http
                + "check schema-registry.url, which for Apicurio ends in a path such as /apis/ccompat/v7");
    }

    private RegistryUnavailable unavailable(String what) {
        return new RegistryUnavailable("the schema registry at " + registry.url() + " " + what);
    }

    private static JsonValue json(byte[] body) {
        try {
            return JsonSelection.EVERYTHING.read(body);
        } catch (Refusal notJson) {
            return JsonValue.ABSENT;
        }
    }

    /** The encoder is for forms, where a plus stands for a space. In a path it does not. */
    private static String encode(String segment) {
        return URLEncoder.encode(segment, UTF_8).replace("+", "%20");
    }
}
