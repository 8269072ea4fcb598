package io.lowwater.cli.deploy;

import io.lowwater.Job;
import io.lowwater.cli.stack.ChildProcess;
import io.lowwater.cli.stack.LocalKafka;
import io.lowwater.cli.stack.LocalPostgres;
import io.lowwater.cli.stack.PostgresBinaries;
import io.lowwater.cli.support.Lifetime;
import io.lowwater.cli.support.Ports;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.config.Settings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.plain.PlainLoginModule;

/** Kafka that takes only SASL over TLS from clients and enforces ACLs, and PostgreSQL that takes only TLS. */
final class SecureServers {
    private SecureServers() {}

    /** Starts both, and returns the settings that reach them. */
    static Map<String, String> start(Lifetime lifetime, Path folder) throws Exception {
        Path keys = folder.resolve("keys.p12");
        Cli.exec(
                        Map.of(),
                        ChildProcess.java().replaceFirst("java$", "keytool"),
                        "-genkeypair",
                        "-keyalg",
                        "RSA",
                        "-alias",
                        "server",
                        "-dname",
                        "CN=127.0.0.1",
                        "-ext",
                        "san=ip:127.0.0.1",
                        "-keystore",
                        keys.toString(),
                        "-storepass",
                        "changeit")
                .ok();
        KeyStore store = KeyStore.getInstance(keys.toFile(), "changeit".toCharArray());
        String certificate = pem("CERTIFICATE", store.getCertificate("server").getEncoded());
        Path trusted = Files.writeString(folder.resolve("ca.pem"), certificate);

        int port = Ports.any();
        String controller = "127.0.0.1:" + Ports.any();
        LocalKafka kafka = new LocalKafka(
                folder.resolve("kafka"),
                port,
                true,
                Map.of(
                        "listeners",
                        "CLIENT://127.0.0.1:" + port + ",BROKER://127.0.0.1:" + Ports.any() + ",CONTROLLER://"
                                + controller,
                        "controller.quorum.voters",
                        "1@" + controller,
                        "listener.security.protocol.map",
                        "CLIENT:SASL_SSL,BROKER:PLAINTEXT,CONTROLLER:PLAINTEXT",
                        "sasl.enabled.mechanisms",
                        "PLAIN",
                        "listener.name.client.plain.sasl.jaas.config",
                        PlainLoginModule.class.getName()
                                + " required user_owner=\"owner-s3cret\" user_flink=\"flink-s3cret\";",
                        "authorizer.class.name",
                        "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
                        "super.users",
                        "User:ANONYMOUS;User:owner",
                        "ssl.keystore.location",
                        keys.toString(),
                        "ssl.keystore.password",
                        "changeit"));
        ChildProcess broker = lifetime.own(kafka::launch);

        LocalPostgres postgres = startPostgres(lifetime, folder, store, certificate);
        broker.awaitReady(kafka::isReady);

        Map<String, String> settings = new HashMap<>(postgres.settings());
        settings.merge("postgres.url", "?sslmode=verify-full&sslrootcert=" + trusted, String::concat);
        settings.putAll(Map.of(
                "kafka.bootstrap-servers",
                kafka.address(),
                "kafka.properties.security.protocol",
                "SASL_SSL",
                "kafka.properties.sasl.mechanism",
                "PLAIN",
                "kafka.properties.sasl.jaas.config",
                login(PlainLoginModule.class, "owner"),
                "kafka.properties.ssl.truststore.type",
                "PEM",
                "kafka.properties.ssl.truststore.location",
                trusted.toString()));
        return settings;
    }

    private static LocalPostgres startPostgres(Lifetime lifetime, Path folder, KeyStore store, String certificate)
            throws Exception {
        PostgresBinaries binaries = lifetime.own(() -> PostgresBinaries.find(folder.resolve("postgres")));
        LocalPostgres postgres = new LocalPostgres(folder.resolve("postgres"), Ports.any(), binaries);
        try (ChildProcess first = postgres.launch()) {
            first.awaitReady(postgres::isReady);
        }
        Path data = folder.resolve("postgres/data");
        Files.writeString(data.resolve("pg_hba.conf"), "hostssl all all 127.0.0.1/32 scram-sha-256\n");
        String key = pem(
                "PRIVATE KEY", store.getKey("server", "changeit".toCharArray()).getEncoded());
        for (Map.Entry<String, String> file :
                Map.of("server.crt", certificate, "server.key", key).entrySet()) {
            Path path = Files.writeString(data.resolve(file.getKey()), file.getValue());
            Files.setOwner(
                    Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rw-------")),
                    Files.getOwner(data));
        }
        lifetime.own(() -> postgres.launch("--ssl=on")).awaitReady(postgres::isReady);
        return postgres;
    }

    /** Gives the user {@code flink} the ACLs that docs/security.md lists for the jobs, and no others. */
    static void grantDocumentedAcls(Pipeline pipeline) throws Exception {
        Settings settings = pipeline.settings();
        List<AclBinding> acls = new ArrayList<>();
        for (Job job : Job.values()) {
            job.inputs(settings).forEach(topic -> acls.add(allow(AclOperation.READ, ResourceType.TOPIC, topic)));
            for (String topic : job.outputs(settings)) {
                acls.add(allow(AclOperation.WRITE, ResourceType.TOPIC, topic));
                acls.add(allow(AclOperation.DESCRIBE_CONFIGS, ResourceType.TOPIC, topic));
            }
            acls.add(allow(AclOperation.READ, ResourceType.GROUP, job.jobName(settings)));
        }
        try (Admin admin = pipeline.admin()) {
            admin.createAcls(acls.stream().distinct().toList()).all().get();
        }
    }

    static String login(Class<?> module, String user) {
        return "%1$s required username=\"%2$s\" password=\"%2$s-s3cret\";".formatted(module.getName(), user);
    }

    private static AclBinding allow(AclOperation operation, ResourceType type, String name) {
        return new AclBinding(
                new ResourcePattern(type, name, PatternType.LITERAL),
                new AccessControlEntry("User:flink", "*", operation, AclPermissionType.ALLOW));
    }

    private static String pem(String kind, byte[] bytes) {
        return "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n"
                .formatted(kind, Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(bytes));
    }
}
