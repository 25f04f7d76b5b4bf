package nomad

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/nomad/api"
)

// A secret travels through rendering and storage as a marker. No variable can forge
// one, since a value that the job uses may not hold "${".
var secretMarker = regexp.MustCompile(`\$\{secret\.([\w-]+)\}`)

// SecretMarker stands for a secret until the moment that it is handed to Nomad.
func SecretMarker(name string) string { return "${secret." + name + "}" }

// SecretsIn lists the secrets whose markers are anywhere in a value.
func SecretsIn(value any) []string {
	encoded, _ := json.Marshal(value) // only decoded JSON is passed here
	var names []string
	for _, match := range secretMarker.FindAllSubmatch(encoded, -1) {
		names = append(names, string(match[1]))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// reveal replaces the markers in each value with the secrets themselves.
func reveal(marked, secrets map[string]string) map[string]string {
	revealed := make(map[string]string, len(marked))
	for key, value := range marked {
		revealed[key] = replaceMarkers(value, func(name string) string { return secrets[name] })
	}
	return revealed
}

func replaceMarkers(text string, with func(name string) string) string {
	return secretMarker.ReplaceAllStringFunc(text, func(marker string) string {
		return with(secretMarker.FindStringSubmatch(marker)[1])
	})
}

// TaskSecrets is a Nomad Variable that one task alone may read. Its items hold markers.
type TaskSecrets struct {
	Path  string
	Items map[string]string
}

var variablePath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w~/-]{1,128}$`) })

// MoveSecrets makes each task that names a secret read it from a Nomad Variable,
// so that the job spec, which many can see, holds none. Call it after Amend.
func (j *Job) MoveSecrets() ([]TaskSecrets, error) {
	var moved []TaskSecrets
	for group, task := range j.tasks() {
		if len(SecretsIn(task)) == 0 {
			continue
		}
		secrets := TaskSecrets{Path: "nomad/jobs/" + *j.spec.ID + "/" + valueOf(group.Name) + "/" + task.Name, Items: map[string]string{}}
		if !variablePath().MatchString(secrets.Path) {
			return nil, &Fault{Path: taskPath(group, task),
				Message: "a task that uses secrets, and its group, need short names of letters, digits, - and _"}
		}
		secrets.takeFrom(task)
		moved = append(moved, secrets)
	}
	if left := SecretsIn(j.spec); len(left) > 0 {
		return nil, &Fault{Message: fmt.Sprintf("secret.%s is used where it would be written into the job", left[0]),
			Hint: "A task can use a secret in env, in config, and in the data of a template block."}
	}
	return moved, nil
}

func (s TaskSecrets) takeFrom(task *api.Task) {
	for _, template := range task.Templates {
		if template.EmbeddedTmpl != nil {
			left, right := cmp.Or(valueOf(template.LeftDelim), "{{"), cmp.Or(valueOf(template.RightDelim), "}}")
			*template.EmbeddedTmpl = replaceMarkers(*template.EmbeddedTmpl, func(name string) string {
				return strings.NewReplacer("{{", left, "}}", right).Replace(s.lookUp(s.add(SecretMarker(name)) + ".Value"))
			})
		}
	}

	// Nomad does not expand a template's variables within env, so whole entries move.
	var env strings.Builder
	export := func(name, item string) { fmt.Fprintf(&env, "%s=%s\n", name, s.lookUp(item+".Value | toJSON")) }
	for _, name := range slices.Sorted(maps.Keys(task.Env)) {
		if secretMarker.MatchString(task.Env[name]) {
			export(name, s.add(task.Env[name]))
			delete(task.Env, name)
		}
	}
	rewriteStrings(task.Config, func(text string) string {
		return replaceMarkers(text, func(name string) string {
			item := s.add(SecretMarker(name))
			export("YURT_"+item, item)
			return "${YURT_" + item + "}"
		})
	})
	if env.Len() > 0 {
		task.Templates = append(task.Templates, &api.Template{
			EmbeddedTmpl: new(env.String()), DestPath: new("secrets/yurt.env"), Envvars: new(true), ChangeMode: new("noop"),
		})
	}
}

// lookUp needs the "with": a template runs once before its Variable has been fetched.
func (s TaskSecrets) lookUp(pipeline string) string {
	return fmt.Sprintf("{{ with nomadVar %q }}{{ .%s }}{{ end }}", s.Path, pipeline)
}

func (s TaskSecrets) add(marked string) (item string) {
	item = fmt.Sprintf("SECRET_%d", len(s.Items))
	s.Items[item] = marked
	return item
}

// rewriteStrings changes every string within decoded JSON.
func rewriteStrings(value any, rewrite func(string) string) any {
	switch value := value.(type) {
	case string:
		return rewrite(value)
	case []any:
		for i := range value {
			value[i] = rewriteStrings(value[i], rewrite)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			value[key] = rewriteStrings(value[key], rewrite)
		}
	}
	return value
}

// PutSecrets writes a task's Variable, given the secrets by name.
func (c *Client) PutSecrets(ctx context.Context, namespace string, task TaskSecrets, secrets map[string]string) error {
	return write(ctx, callTimeout, namespace, func(options *api.WriteOptions) error {
		variable := &api.Variable{Namespace: namespace, Path: task.Path, Items: reveal(task.Items, secrets)}
		_, err := c.calls.Raw().Write("/v1/var/"+task.Path, variable, nil, options)
		return err
	})
}

// DeleteSecrets removes tasks' Variables, which would outlive their job.
func (c *Client) DeleteSecrets(ctx context.Context, namespace string, paths []string) error {
	return write(ctx, callTimeout, namespace, func(options *api.WriteOptions) error {
		for _, path := range paths {
			if _, err := c.calls.Variables().Delete(path, options); err != nil {
				return err
			}
		}
		return nil
	})
}
