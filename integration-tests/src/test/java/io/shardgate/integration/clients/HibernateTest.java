package io.shardgate.integration.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.shardgate.integration.bed.Cluster;
import io.shardgate.integration.bed.Keyspace;
import io.shardgate.integration.rig.Endpoint;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.LockModeType;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.Version;
import java.util.List;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.cfg.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class HibernateTest {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.of(Keyspace.hashedById("league", "team", "player")
            .with(
                    "CREATE TABLE team (id BIGINT PRIMARY KEY AUTO_INCREMENT, name VARCHAR(255), version INT NOT NULL)",
                    "CREATE TABLE player (id BIGINT PRIMARY KEY, goals INT NOT NULL, team_id BIGINT)",
                    "CREATE TABLE player_SEQ (next_val BIGINT)",
                    "INSERT INTO player_SEQ VALUES (1)"));

    @Entity(name = "team")
    static class Team {
        @Id
        @GeneratedValue(strategy = GenerationType.IDENTITY)
        Long id;

        String name;

        @Version
        int version;
    }

    /** Numbered from a table that the vschema doesn't list, as Hibernate does by default on MySQL. */
    @Entity(name = "player")
    static class Player {
        @Id
        @GeneratedValue
        Long id;

        int goals;

        @ManyToOne
        Team team;
    }

    @Entity(name = "team")
    static class TeamWithCoach {
        @Id
        Long id;

        String coach;
    }

    @Test
    void validatesStoresAndPages() {
        try (SessionFactory factory = validated(Team.class, Player.class)) {
            factory.inTransaction(HibernateTest::storeLeague);

            factory.inTransaction(session -> {
                List<Player> page = session.createSelectionQuery(
                                "from player p join fetch p.team order by p.goals desc", Player.class)
                        .setFirstResult(10)
                        .setMaxResults(3)
                        .getResultList();
                assertThat(page)
                        .extracting(player -> player.goals + " " + player.team.name)
                        .containsExactly("49 team 4", "48 team 4", "47 team 4");
                session.find(Team.class, page.getFirst().team.id, LockModeType.PESSIMISTIC_WRITE).name = "renamed";
                session.remove(page.getLast());
            });

            factory.inTransaction(session -> assertThat(session.createSelectionQuery(
                                    "select t.name, t.version, count(*) from player p join p.team t group by t.name, t.version order by 3, 1",
                                    Object[].class)
                            .setMaxResults(2)
                            .getResultList())
                    .containsExactly(new Object[] {"renamed", 1, 9L}, new Object[] {"team 0", 0, 10L}));
        }
        assertThat(CLUSTER.shardsWithRows("league", "SELECT 1 FROM player")).hasSize(4);
    }

    @Test
    void validationFindsAMissingColumn() {
        assertThatThrownBy(() -> validated(TeamWithCoach.class)).hasStackTraceContaining("missing column [coach]");
    }

    private static void storeLeague(Session session) {
        for (int number = 0; number < 6; number++) {
            Team team = new Team();
            team.name = "team " + number;
            session.persist(team);
            for (int index = 0; index < 10; index++) {
                Player player = new Player();
                player.goals = number * 10 + index;
                player.team = team;
                session.persist(player);
            }
        }
    }

    private static SessionFactory validated(Class<?>... entities) {
        Endpoint proxy = CLUSTER.proxy();
        return new Configuration()
                .addAnnotatedClasses(entities)
                .setProperty(
                        "hibernate.connection.url",
                        "jdbc:mysql://" + proxy.address() + "/league?allowPublicKeyRetrieval=true")
                .setProperty("hibernate.connection.username", proxy.user())
                .setProperty("hibernate.connection.password", proxy.password())
                .setProperty("hibernate.hbm2ddl.auto", "validate")
                .setProperty("hibernate.jdbc.batch_size", "20")
                .buildSessionFactory();
    }
}
