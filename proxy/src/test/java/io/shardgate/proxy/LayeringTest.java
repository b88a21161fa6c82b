package io.shardgate.proxy;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.equivalentTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** Holds the layering that docs/architecture.md describes. It is here because this module sees the other two. */
class LayeringTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("io.shardgate");

    @Test
    void seesAllModules() {
        assertThat(PRODUCT)
                .extracting(type -> type.getPackageName())
                .contains("io.shardgate.vschema", "io.shardgate.routing.parser", "io.shardgate.proxy.control");
    }

    @Test
    void packagesHaveNoCycles() {
        slices().matching("io.shardgate.(**)").should().beFreeOfCycles().check(PRODUCT);
    }

    @Test
    void onlyTheParserUsesJsqlParser() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.shardgate.routing.parser")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("net.sf.jsqlparser..")
                .check(PRODUCT);
    }

    /** The migration commands are clients themselves, and anyone may catch the failure of a control call. */
    @Test
    void onlyTheControlPathUsesJdbc() {
        noClasses()
                .that()
                .resideOutsideOfPackages("io.shardgate.proxy.control..", "io.shardgate.proxy.migration")
                .should()
                .dependOnClassesThat(resideInAnyPackage("java.sql..", "javax.sql..", "com.mysql..", "com.zaxxer..")
                        .and(not(equivalentTo(SQLException.class))))
                .check(PRODUCT);
    }
}
