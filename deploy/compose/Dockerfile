# Flink's own image, with Lowwater's package in /opt/lowwater.
FROM maven:3.9.11-eclipse-temurin-17 AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.m2 mvn -B -ntp -Dmaven.test.skip -pl cli -am package \
    && mkdir /package \
    && tar -xzf cli/target/lowwater-*.tar.gz -C /package --strip-components=1

FROM flink:2.2.0-scala_2.12-java17
COPY --from=build /package /opt/lowwater
# A new volume takes the owner of the folder that it is mounted on.
RUN install -d -o flink -g flink /state
ENV PATH=/opt/lowwater/bin:$PATH
