# Stand-ins for the official images. Each keeps what docker-compose.yml, the project's Dockerfile and Testcontainers rely
# on: the user, the paths, the variables and the order of the start. The servers in them are the real ones.

FROM stand-in-base AS base
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8

# The official Flink and Kafka images have a Java runtime, but no compiler, Maven or psql.
FROM base AS jre
RUN rm /usr/bin/javac /usr/bin/jar /usr/bin/mvn /usr/bin/psql /usr/lib/jvm/java-17-*/bin/javac

# The official image ends as the user flink, who owns nothing outside /opt/flink.
FROM jre AS flink
ENV FLINK_HOME=/opt/flink PATH=/opt/flink/bin:$PATH
RUN groupadd --gid 9999 flink && useradd --uid 9999 --gid flink --home-dir /opt/flink flink
COPY --chown=flink:flink flink /opt/flink
COPY flink-entrypoint /docker-entrypoint.sh
USER flink
WORKDIR /opt/flink
RUN mkdir log && sed -i -E -e 's/^( +bind-(host|address):) localhost/\1 0.0.0.0/' -e '/^ +host: localhost/d' conf/config.yaml
EXPOSE 6123 8081
ENTRYPOINT ["/docker-entrypoint.sh"]

FROM jre AS kafka
RUN useradd --uid 1000 appuser \
    && install -d -o appuser /opt/kafka/config /etc/kafka/docker /mnt/shared/config /var/lib/kafka/data \
    && cd /etc/kafka/docker && touch server.properties log4j2.yaml tools-log4j2.yaml
COPY kafka /opt/kafka/libs
COPY kafka-run /etc/kafka/docker/run
USER appuser
VOLUME /var/lib/kafka/data
EXPOSE 9092
CMD ["/etc/kafka/docker/run"]

FROM base AS postgres
ENV PGDATA=/var/lib/postgresql/data PATH=/usr/lib/postgresql/15/bin:$PATH
RUN install -d -o postgres -g postgres -m 700 "$PGDATA"
COPY postgres-entrypoint /usr/local/bin/docker-entrypoint.sh
VOLUME /var/lib/postgresql/data
EXPOSE 5432
STOPSIGNAL SIGINT
ENTRYPOINT ["docker-entrypoint.sh"]
CMD ["postgres"]

# Maven works offline from a copy of the machine's repository. The project's Dockerfile mounts a cache over /root/.m2,
# so the copy and the settings lie elsewhere.
FROM base AS maven
COPY maven /opt/repository
RUN echo '<settings><localRepository>/opt/repository</localRepository><offline>true</offline></settings>' \
    >/etc/maven/settings.xml \
    && find /opt/repository -name _remote.repositories -delete
