package io.tensorflux.acceptance;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

import io.tensorflux.Autodiff;
import io.tensorflux.Control;
import io.tensorflux.DatasetOperand;
import io.tensorflux.DeviceOptions;
import io.tensorflux.Examples;
import io.tensorflux.GraphFunction;
import io.tensorflux.TfContext;
import io.tensorflux.TfOperands;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

class ArchitectureTests {

	private static final JavaClasses CLASSES = new ClassFileImporter()
		.withImportOption(new ImportOption.DoNotIncludeTests())
		.importPackages("io.tensorflux");

	/** The packages of the modules above the engine, lowest first. */
	private static final List<String> MODULES = Stream
		.of("serving", "storage", "monitoring", "reactive", "web", "grpc", "kafka", "files", "actuator",
				"autoconfigure", "boot3", "test", "acceptance")
		.map(name -> "io.tensorflux." + name + "..")
		.toList();

	@Test
	void aModuleDependsOnlyOnThoseBeforeIt() {
		for (int i = 0; i < MODULES.size(); i++) {
			noClasses().that()
				.resideOutsideOfPackages(MODULES.subList(i, MODULES.size()).toArray(String[]::new))
				.should()
				.dependOnClassesThat()
				.resideInAPackage(MODULES.get(i))
				.check(CLASSES);
		}
	}

	@Test
	void theEngineKnowsNoFramework() {
		noClasses().that()
			.resideOutsideOfPackages(MODULES.toArray(String[]::new))
			.should()
			.dependOnClassesThat()
			.resideInAnyPackage("org.springframework..", "reactor..", "io.micrometer..", "tools.jackson.databind..")
			.check(CLASSES);
	}

	@Test
	void servingKnowsNeitherSpringNorReactor() {
		noClasses().that()
			.resideInAPackage("io.tensorflux.serving..")
			.should()
			.dependOnClassesThat()
			.resideInAnyPackage("org.springframework..", "reactor..")
			.check(CLASSES);
	}

	/**
	 * It reads the class folders, since the server and the demo are no dependencies of
	 * this module. The benchmarks are built later, so Checkstyle watches their imports.
	 */
	@Test
	void noModuleUsesTheInternalPackagesOfAnother() throws IOException {
		List<Path> modules;
		try (Stream<Path> folders = Files.list(Path.of("../.."))) {
			modules = folders.filter(folder -> Files.isDirectory(folder.resolve("target/classes"))).toList();
		}
		assertThat(modules).hasSizeGreaterThan(MODULES.size());
		for (Path module : modules) {
			JavaClasses own = new ClassFileImporter().importPaths(module.resolve("target/classes"),
					module.resolve("target/test-classes"));
			noClasses().should()
				.dependOnClassesThat(JavaClass.Predicates.resideInAPackage("io.tensorflux..internal..")
					.and(DescribedPredicate.describe("are outside " + module,
							type -> !own.contain(type.getBaseComponentType().getName()))))
				.allowEmptyShould(true)
				.check(own);
		}
	}

	@Test
	void frontEndsRunAFunctionOnlyThroughTheInvoker() {
		noClasses().that()
			.resideInAnyPackage("io.tensorflux.reactive..", "io.tensorflux.web..", "io.tensorflux.grpc..",
					"io.tensorflux.kafka..", "io.tensorflux.files..")
			.should()
			.callMethodWhere(DescribedPredicate.describe("runs a function",
					call -> call.getTargetOwner().isAssignableTo(GraphFunction.class)
							&& List.of("call", "run").contains(call.getName())))
			.check(CLASSES);
	}

	@Test
	void onePackageTouchesTheCApi() {
		noClasses().that()
			.resideOutsideOfPackage("io.tensorflux.internal.capi")
			.should()
			.dependOnClassesThat()
			.resideInAnyPackage("org.tensorflow.internal..", "org.bytedeco..", "com.sun.jna..")
			.check(CLASSES);
	}

	@Test
	void packagesHaveNoCyclesButThroughTheEntryPoints() {
		slices().matching("io.(**)")
			.should()
			.beFreeOfCycles()
			.ignoreDependency(
					JavaClass.Predicates.belongToAnyOf(TfContext.class, DeviceOptions.class, Autodiff.class,
							Control.class, DatasetOperand.class, Examples.class, TfOperands.class),
					DescribedPredicate.alwaysTrue())
			.check(CLASSES);
	}

	@Test
	void theApiShowsNothingInternal() {
		assertThat(CLASSES.stream()
			.filter(type -> !type.getPackageName().contains(".internal")
					&& type.getModifiers().contains(JavaModifier.PUBLIC))
			.map(JavaClass::reflect)
			.flatMap(type -> Stream.<Object[]>of(type.getGenericInterfaces(),
					new Object[] { String.valueOf(type.getGenericSuperclass()) }, type.getFields(),
					Stream.concat(Arrays.stream(type.getMethods()), Arrays.stream(type.getConstructors()))
						.map(java.lang.reflect.Executable::toGenericString)
						.toArray()))
			.flatMap(Arrays::stream)
			.map(Object::toString)).isNotEmpty()
			.noneMatch(signature -> signature.matches(".*io\\.tensorflux[.\\w]*\\.internal\\..*"));
	}

}
