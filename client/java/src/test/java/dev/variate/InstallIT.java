package dev.variate;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs once the jar is built: installs it, then builds and runs the README's example elsewhere. */
class InstallIT {
  private static final String POM =
      """
      <project>
        <modelVersion>4.0.0</modelVersion>
        <groupId>example</groupId>
        <artifactId>example</artifactId>
        <version>1</version>
        <properties><maven.compiler.release>25</maven.compiler.release></properties>
        <dependencies>%s</dependencies>
      </project>
      """;

  private static String readCodeBlock(String language) throws Exception {
    var block =
        Pattern.compile("(?s)```" + language + "\n(.*?)```")
            .matcher(Files.readString(Path.of("README.md")));
    return block.results().findFirst().orElseThrow().group(1);
  }

  @Test
  void runsReadmeExample(@TempDir Path project) throws Exception {
    var example = readCodeBlock("java");
    assertTrue(example.contains("localhost:50051"));
    try (var server = new RealServer()) {
      Files.writeString(project.resolve("pom.xml"), POM.formatted(readCodeBlock("xml")));
      var sources = Files.createDirectories(project.resolve("src/main/java"));
      Files.writeString(
          sources.resolve("Example.java"), example.replace("localhost:50051", server.address()));
      var output =
          Harness.runCommand(
              project,
              "mvn",
              "--batch-mode",
              "--quiet",
              "-Dmaven.repo.local=" + System.getProperty("variate.repository"),
              "org.apache.maven.plugins:maven-install-plugin:3.2.0:install-file",
              "-Dfile=" + System.getProperty("variate.jar"),
              "-DpomFile=" + Path.of("pom.xml").toAbsolutePath(),
              "org.apache.maven.plugins:maven-compiler-plugin:3.16.0:compile",
              "org.codehaus.mojo:exec-maven-plugin:3.8.1:exec",
              "-Dexec.executable=java",
              "-Dexec.args=-classpath %classpath Example");
      assertTrue(
          output.matches("(?s).*\\[2, 4] \\[\\S+( \\S+){7}]\nverified: true\nmean: 3\\.5\n.*"),
          output);
    }
  }
}
