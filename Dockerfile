FROM maven:3.9-eclipse-temurin-21 AS build
WORKDIR /source
COPY . .
RUN mvn --batch-mode --quiet --projects proxy --also-make -Dmaven.test.skip=true package \
    && mkdir /opt/shardgate \
    && tar --extract --file proxy/target/shardgate-*.tar.gz --strip-components=1 --directory /opt/shardgate

FROM eclipse-temurin:21-jre
COPY --from=build /opt/shardgate /opt/shardgate
ENV JAVA_OPTS=-XX:MaxRAMPercentage=60
USER 10001:10001
EXPOSE 15306 15000
# The launcher execs Java, so SIGTERM and SIGHUP reach the proxy.
ENTRYPOINT ["/opt/shardgate/shardgate"]
CMD ["serve", "--config", "/etc/shardgate/shardgate.yaml"]
