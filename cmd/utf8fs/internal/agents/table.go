// Package agents tells a coding agent's model about the project at the start, and why a save was refused.
//
// It does so through the agent's flags and variables, which name files in our state
// folder. Where one of those would replace a setting of the user's, ours is added to theirs.
package agents

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An agent is one program, and the steps that set it up.
type agent struct {
	// program is the name of its command.
	program string
	// brief hands over the lines for the start. hook, if there is one, has [HookCommand] run after a tool has failed.
	brief, hook func(*launch) error
}

var table = []agent{
	{"claude", appendSystemPrompt, claudePlugin},
	// Its hooks run only once the user has reviewed them.
	{"codex", codexInstructions, nil},
	// It takes extra hooks only from a file of root's.
	{"gemini", geminiContext, nil},
	{"qwen", appendSystemPrompt, qwenDefaults},
	{"opencode", opencodeInstructions, opencodePlugin},
}

func find(command string) *agent {
	for i := range table {
		if table[i].program == filepath.Base(command) {
			return &table[i]
		}
	}
	return nil
}

// appendSystemPrompt adds to the user's own use of the flag, of which only the last would count.
func appendSystemPrompt(l *launch) error {
	const flag = "--append-system-prompt"
	own := l.take(flag)
	if file := l.take(flag + "-file"); file != "" {
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		own = paragraphs(own, string(text))
	}
	l.insert(1, flag+"="+paragraphs(own, l.lines))
	return nil
}

// hooks returns the setting that Claude Code and Qwen Code share. A shell goes on after a failed write, and may end well.
func (l *launch) hooks(shell string) map[string][]hookGroup {
	run := []hookHandler{{"command", l.hookCommand()}}
	return map[string][]hookGroup{"PostToolUseFailure": {{Hooks: run}}, "PostToolUse": {{shell, run}}}
}

type (
	hookGroup struct {
		Matcher string        `json:"matcher,omitempty"`
		Hooks   []hookHandler `json:"hooks"`
	}
	hookHandler struct {
		Type    string `json:"type"`
		Command string `json:"command"`
	}
)

// claudePlugin is a plugin because those add up, and --settings would replace the user's.
func claudePlugin(l *launch) error {
	if _, err := l.write("claude/.claude-plugin/plugin.json", []byte(`{"name":"utf8fs"}`)); err != nil {
		return err
	}
	hooks, err := json.Marshal(l.hooks("Bash"))
	if err == nil {
		_, err = l.write("claude/hooks/hooks.json", settings{"hooks": hooks}.text())
	}
	if err == nil {
		l.insert(1, "--plugin-dir="+filepath.Join(l.Folder, "claude"))
	}
	return err
}

func geminiContext(l *launch) error {
	if len(l.Args) > 1 && slices.Contains(strings.Fields("mcp extension extensions skill skills hook hooks gemma models"), l.Args[1]) {
		return nil // these have no model, and refuse the flag
	}
	file, err := l.write("gemini/GEMINI.md", []byte(l.lines))
	if err == nil {
		l.insert(l.flagsEnd(), "--include-directories="+filepath.Dir(file)) // in front, it would take the prompt for a folder
	}
	return err
}

// qwenDefaults uses the lowest layer of settings, whose hooks are added to the others'.
func qwenDefaults(l *launch) error {
	const variable = "QWEN_CODE_SYSTEM_DEFAULTS_PATH"
	s, err := readSettings(cmp.Or(os.Getenv(variable),
		filepath.Join(filepath.Dir(cmp.Or(os.Getenv("QWEN_CODE_SYSTEM_SETTINGS_PATH"), "/etc/qwen-code/settings.json")), "system-defaults.json")))
	if err != nil {
		return err
	}
	hooks, err := parseSettings(s["hooks"])
	for event, groups := range l.hooks("run_shell_command") {
		if err == nil {
			err = add(hooks, event, groups[0])
		}
	}
	if err != nil {
		return err
	}
	s["hooks"] = hooks.text()
	file, err := l.write("qwen.json", s.text())
	if err == nil {
		l.setenv(variable, file)
	}
	return err
}

func opencodeInstructions(l *launch) error {
	return l.addToOpencode("instructions", "", "opencode.md", []byte(l.lines))
}

//go:embed opencode.js
var opencodeScript string

func opencodePlugin(l *launch) error {
	command, err := json.Marshal([]string{l.self, HookCommand})
	if err != nil {
		return err
	}
	return l.addToOpencode("plugin", "file://", "opencode.js", []byte("const command = "+string(command)+";\n"+opencodeScript))
}

// addToOpencode adds a file to one of the lists that opencode joins across its config's layers.
func (l *launch) addToOpencode(list, scheme, name string, content []byte) error {
	const variable = "OPENCODE_CONFIG_CONTENT"
	s, err := parseSettings([]byte(l.getenv(variable)))
	if err != nil {
		return err
	}
	file, err := l.write(name, content)
	if err == nil {
		err = add(s, list, scheme+file)
	}
	if err == nil {
		l.setenv(variable, string(s.text()))
	}
	return err
}
