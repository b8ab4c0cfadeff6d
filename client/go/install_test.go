package variate_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const module = "variate.dev/client/go"

// Each install starts from an empty module cache, and takes dependencies from the files in the real one.
func TestInstallAndRunTheREADME(t *testing.T) {
	example := string(regexp.MustCompile("(?s)```go\n(.*?)```").FindSubmatch(must(os.ReadFile("README.md")))[1])
	before, after, found := strings.Cut(example, "localhost:50051")
	if !found {
		t.Fatal("the example names another address")
	}
	example = before + startServer(t).Address + after

	origin, proxy := t.TempDir(), t.TempDir()
	if err := os.CopyFS(origin+"/client/go", os.DirFS(".")); err != nil {
		t.Fatal(err)
	}
	git := []string{"git", "-c", "user.name=test", "-c", "user.email=test@variate.invalid", "-c", "commit.gpgsign=false"}
	for _, arguments := range [][]string{{"init", "-q"}, {"add", "."}, {"commit", "-qm", "Add the client"}} {
		runCommand(t, origin, nil, append(git, arguments...)...)
	}
	commit := runCommand(t, origin, nil, "git", "rev-parse", "HEAD")

	versions := filepath.Join(proxy, module, "@v")
	writeFile(t, versions+"/v1.0.0.info", `{"Version": "v1.0.0"}`)
	writeFile(t, versions+"/v1.0.0.mod", string(must(os.ReadFile("go.mod"))))
	runCommand(t, origin, nil, "git", "archive", "--prefix="+module+"@v1.0.0/", "-o", versions+"/v1.0.0.zip", "HEAD:client/go")

	environment := []string{
		"GOMODCACHE=" + t.TempDir(), "GOFLAGS=-modcacherw -trimpath -buildvcs=false", "GOSUMDB=off", "GOWORK=off",
		"GOPROXY=file://" + proxy + ",file://" + runCommand(t, ".", nil, "go", "env", "GOMODCACHE") + "/cache/download",
		// Go requires a host in a module's path. Git maps that to the local repository, and may use only the file protocol.
		"GONOPROXY=git.invalid", "GIT_CONFIG_COUNT=3",
		"GIT_CONFIG_KEY_0=url.file://" + origin + ".insteadOf", "GIT_CONFIG_VALUE_0=https://git.invalid/variate",
		"GIT_CONFIG_KEY_1=protocol.allow", "GIT_CONFIG_VALUE_1=never",
		"GIT_CONFIG_KEY_2=protocol.file.allow", "GIT_CONFIG_VALUE_2=always",
	}
	for source, commands := range map[string][]string{
		"package":   {"go get " + module + "@v1.0.0"},
		"directory": {"go mod edit -replace " + module + "=" + origin + "/client/go", "go get " + module},
		"git":       {"go mod edit -replace " + module + "=git.invalid/variate.git/client/go@" + commit, "go get " + module},
	} {
		t.Run(source, func(t *testing.T) {
			project := t.TempDir()
			writeFile(t, project+"/main.go", example)
			runCommand(t, project, environment, "go", "mod", "init", "example")
			for _, command := range commands {
				runCommand(t, project, environment, strings.Fields(command)...)
			}
			output := runCommand(t, project, environment, "go", "run", ".")
			if !regexp.MustCompile(`^\[2 4] \[\S+( \S+){7}]\nverified: true\nmean: 3\.5$`).MatchString(output) {
				t.Errorf("the example printed:\n%s", output)
			}
		})
	}
}
