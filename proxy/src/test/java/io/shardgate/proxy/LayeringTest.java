package io.shardgate.proxy;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.equivalentTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the layering that docs/architecture.md describes. It is here because this module sees the other two. */
class LayeringTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("io.shardgate");

    @Test
    void seesAllModules() {
        assertThat(PRODUCT)
                .extracting(type -> type.getPackageName())
                .contains("io.shardgate.vschema", "io.shardgate.routing.sql.parser", "io.shardgate.proxy.cluster");
    }

    @Test
    void packagesHaveNoCycles() {
        slices().matching("io.shardgate.(**)").should().beFreeOfCycles().check(PRODUCT);
    }

    @ParameterizedTest
    @CsvSource({
        "routing, support error sql semantics plan planner",
        "proxy, support mysql config cluster session transaction execution statement handler workflow app"
    })
    void aGroupUsesOnlyThoseBeforeIt(String module, String order) {
        List<String> groups = Stream.of(order.split(" "))
                .map(group -> "io.shardgate.%s.%s..".formatted(module, group))
                .toList();
        classes()
                .that()
                .resideInAPackage("io.shardgate." + module + "..")
                .should()
                .resideInAnyPackage(groups.toArray(String[]::new))
                .check(PRODUCT);
        for (int index = 0; index < groups.size() - 1; index++) {
            noClasses()
                    .that()
                    .resideInAPackage(groups.get(index))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(groups.subList(index + 1, groups.size()).toArray(String[]::new))
                    .allowEmptyShould(groups.get(index).contains("workflow"))
                    .check(PRODUCT);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "net.sf.jsqlparser, routing.sql.parser",
        "org.yaml.snakeyaml, vschema.yaml",
        "picocli, proxy.app.cli",
        "ch.qos.logback, proxy.app.logging",
        "com.sun.net.httpserver, proxy.app.admin"
    })
    void aLibraryStaysBehindItsOwnPackage(String library, String owner) {
        assertThat(PRODUCT.that(resideInAnyPackage("io.shardgate." + owner)))
                .flatExtracting(JavaClass::getDirectDependenciesFromSelf)
                .anyMatch(dependency ->
                        dependency.getTargetClass().getPackageName().startsWith(library));
        noClasses()
                .that()
                .resideOutsideOfPackage("io.shardgate." + owner)
                .should()
                .dependOnClassesThat()
                .resideInAPackage(library + "..")
                .check(PRODUCT);
    }

    /** Maven already keeps the modules' own classes, and Netty, from flowing the wrong way. */
    @Test
    void planningOpensNoSocketAndStartsNoThread() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.shardgate.proxy..")
                .should()
                .dependOnClassesThat(resideInAnyPackage("java.net..", "javax.net..", "java.nio.channels..")
                        .or(belongToAnyOf(Thread.class, Executors.class, CompletableFuture.class)))
                .check(PRODUCT);
    }

    /** The init and verify commands are clients themselves, and anyone may catch the failure of a control call. */
    @Test
    void onlyTheControlPathUsesJdbc() {
        noClasses()
                .that()
                .resideOutsideOfPackages("io.shardgate.proxy.cluster..", "io.shardgate.proxy.app.init")
                .should()
                .dependOnClassesThat(resideInAnyPackage("java.sql..", "javax.sql..", "com.mysql..", "com.zaxxer..")
                        .and(not(equivalentTo(SQLException.class))))
                .check(PRODUCT);
    }
}
