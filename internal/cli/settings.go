package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"

	"github.com/hierdet/hdet/configs"
	"github.com/hierdet/hdet/internal/textfile"
)

// A setting is a value for a flag, from a config file or a preset.
type setting struct {
	flag   string
	origin string // file and line
	text   string
	list   []string // in place of text, for a flag that takes a list
}

// applySettings gives values to the flags that the command line left alone: from
// HDET_* variables, or else the config file, or else the data set's preset.
func (a *app) applySettings(cmd *cobra.Command) error {
	layers := viper.New()
	layers.SetEnvPrefix("HDET")
	layers.SetEnvKeyReplacer(strings.NewReplacer("-", "_"))
	layers.AutomaticEnv()
	if err := layers.BindPFlags(cmd.Flags()); err != nil {
		return err
	}
	var fromFiles []setting // the later beats the earlier
	if name := layers.GetString("config"); name != "" {
		text, err := readConfig(name)
		if err != nil {
			return err
		}
		if fromFiles, err = parseConfig(name, text, cmd); err != nil {
			return err
		}
	}
	// Which preset applies may itself be said in the file.
	for _, s := range fromFiles {
		layers.SetDefault(s.flag, s.text)
	}
	if text, ok := configs.Preset(layers.GetString("dataset")); ok {
		preset, err := parseConfig("the preset", text, cmd)
		if err != nil {
			return err
		}
		fromFiles = append(preset, fromFiles...)
	}
	chosen := map[string]setting{}
	for _, s := range fromFiles {
		chosen[s.flag] = s
	}

	var failure error
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		s, ok := chosen[f.Name]
		if variable := "HDET_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_")); os.Getenv(variable) != "" {
			s, ok = setting{origin: variable, text: layers.GetString(f.Name)}, true
		}
		if !ok || f.Changed || !isSetting(f) || failure != nil {
			return
		}
		if list, isList := f.Value.(pflag.SliceValue); isList && s.list != nil {
			failure = list.Replace(s.list)
		} else if err := f.Value.Set(s.text); err != nil {
			failure = fmt.Errorf("%s: %q will not do for %s: %w", s.origin, s.text, f.Name, plainly(err))
		}
	})
	return failure
}

func isSetting(f *pflag.Flag) bool {
	return f != nil && !slices.Contains([]string{"config", "help", "version"}, f.Name)
}

func readConfig(name string) ([]byte, error) {
	if info, err := os.Stat(name); err != nil || info.IsDir() {
		if preset, ok := configs.Preset(name); ok {
			return preset, nil
		}
	}
	text, err := textfile.Read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("--config %s is neither a file nor a preset (%s)", name, strings.Join(configs.Names(), ", "))
	}
	return text, err
}

// parseConfig checks a whole config file, and returns the settings that apply to
// cmd: those at the top, then those in the section named after it.
func parseConfig(file string, text []byte, cmd *cobra.Command) ([]setting, error) {
	root, err := parseYAML(file, text)
	if err != nil || root == nil {
		return nil, err
	}
	return parseSection(file, root, cmd.Root(), cmd)
}

// parseSection reads the section of owner: the flags of owner and of the commands
// below it, and sections for those commands.
func parseSection(file string, section *yaml.Node, owner, running *cobra.Command) ([]setting, error) {
	if section.Kind != yaml.MappingNode {
		return nil, flawAt(file, section, "expected settings, written as `name: value`")
	}
	applies := false
	for c := running; c != nil; c = c.Parent() {
		applies = applies || c == owner
	}
	var general, specific []setting
	seen := map[string]bool{}
	for key, value := range members(section) {
		name := strings.ReplaceAll(strings.ToLower(key.Value), "_", "-")
		if seen[name] {
			return nil, flawAt(file, key, "%q is given twice", key.Value)
		}
		seen[name] = true
		sub := slices.IndexFunc(owner.Commands(), func(c *cobra.Command) bool { return c.Name() == name })
		flag := findFlag(owner, name)
		switch {
		case sub < 0 && !isSetting(flag):
			return nil, flawAt(file, key, "unknown setting %q; settings are named after the flags of `%s`", key.Value, owner.CommandPath())
		case isNull(value):
		case sub >= 0 && (flag == nil || value.Kind == yaml.MappingNode):
			more, err := parseSection(file, value, owner.Commands()[sub], running)
			if err != nil {
				return nil, err
			}
			specific = append(specific, more...)
		default:
			s := setting{flag: name, origin: fmt.Sprintf("%s:%d", file, key.Line), text: value.Value}
			if value.Kind != yaml.ScalarNode {
				var isList bool
				_, takesList := flag.Value.(pflag.SliceValue)
				if s.list, isList = words(value); !isList || !takesList {
					return nil, flawAt(file, key, "%q takes a plain value", key.Value)
				}
			}
			general = append(general, s)
		}
	}
	if !applies {
		return nil, nil
	}
	return append(general, specific...), nil
}

// findFlag returns the flag of that name of cmd or of a command below it, or nil.
func findFlag(cmd *cobra.Command, name string) *pflag.Flag {
	flag := cmd.Flag(name)
	for _, sub := range cmd.Commands() {
		if flag == nil {
			flag = findFlag(sub, name)
		}
	}
	return flag
}

// resolvedConfig returns a config file that repeats the running command's work.
// What other commands can use too is at the top, so they can take the same file.
func resolvedConfig(cmd *cobra.Command) ([]byte, error) {
	top, section := &yaml.Node{Kind: yaml.MappingNode}, &yaml.Node{Kind: yaml.MappingNode}
	plain := func(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }
	quoted := func(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text, Tag: "!!str"} }
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if !isSetting(f) || slices.Contains([]string{"out", "jobs", "force", "quiet", "json", "resume", "runner"}, f.Name) || strings.HasPrefix(f.Name, "slurm-") {
			return
		}
		value := plain(f.Value.String())
		if list, ok := f.Value.(pflag.SliceValue); ok && (f.Name != "dataset" || len(list.GetSlice()) > 1) {
			value = &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
			for _, text := range list.GetSlice() {
				value.Content = append(value.Content, quoted(text))
			}
		} else if f.Value.Type() == "string" {
			value = quoted(value.Value)
		}
		into := section
		if slices.Contains([]string{"dataset", "root", "images", "frame", "rename", "exclude", "unlabelled", "seed"}, f.Name) {
			into = top
		}
		into.Content = append(into.Content, plain(f.Name), value)
	})
	for ; cmd.Parent().HasParent(); cmd = cmd.Parent() {
		section = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{plain(cmd.Name()), section}}
	}
	top.Content = append(top.Content, plain(cmd.Name()), section)
	return yaml.Marshal(top)
}
