package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
)

func createCommand() *cobra.Command {
	var request wire.NewSpace
	cmd := &cobra.Command{
		Use: "create NAME", Short: "Make a space from a template, and start it", Args: cobra.ExactArgs(1),
		Long: `Make a space from a template, and wait until it can be used.

On a terminal, without --template, it asks for the template and each of its variables.
With --template it asks only for the required variables that are missing.`,
		Example: `  yurt create api
  yurt create api --template go --var memory=8192 --var 'tools=["git", "jq"]'
  yurt create api --template go --adopt home=knot-home-ana`,
	}
	cmd.Flags().StringVar(&request.Fork, "fork", "", "start from a copy of this `SNAPSHOT_ID`, by default with its space's template and values")
	finish := creationFlags(cmd, &request)
	return gives(cmd, func(ctx context.Context, s *session, args []string) (wire.Space, error) {
		request.Name = args[0]
		return finish(ctx, s)
	}, showState)
}

// creationFlags adds the flags that shape a new space, and returns a function that makes it.
func creationFlags(cmd *cobra.Command, request *wire.NewSpace) func(context.Context, *session) (wire.Space, error) {
	cmd.Flags().StringVarP(&request.Template, "template", "t", "", "the template")
	cmd.Flags().StringVar(&request.Preset, "preset", "", "one of the template's presets, whose values --var overrides")
	cmd.Flags().IntVar(&request.Version, "version", 0, "for admins and authors: a draft or older version of the template")
	completeFlag(cmd, "template", templateNames)
	completeFlag(cmd, "preset", presetNames)
	cmd.Flags().StringVar(&request.Owner, "owner", "", "make it for this `USER`, given the right to")
	cmd.Flags().StringVar(&request.IdempotencyKey, "idempotency-key", "", "for 24 hours, the same command with this `KEY` makes no second space")
	noStart := cmd.Flags().Bool("no-start", false, "leave the space stopped")
	variables, volumes, noWait := varFlag(cmd), volumeFlags(cmd), noWaitFlag(cmd)
	return func(ctx context.Context, s *session) (space wire.Space, err error) {
		request.Start = new(!*noStart)
		if request.Variables, err = variables(); err != nil {
			return space, err
		}
		if request.Volumes, err = volumes(); err != nil {
			return space, err
		}
		if space, err = s.create(ctx, *request); err != nil || *noWait || *noStart {
			return space, err
		}
		if request.Owner != "" {
			if _, err := s.api.Space(ctx, space.ID); client.Status(err) == http.StatusNotFound {
				return space, nil // to wait for it, one has to see it
			}
		}
		return s.reach(ctx, space, wire.Running)
	}
}

// create makes a space. On a terminal it asks for what the request lacks, and again for an answer that is refused.
func (s *session) create(ctx context.Context, request wire.NewSpace) (wire.Space, error) {
	if inherits := request.Fork != "" && request.Template == ""; inherits || !s.Interactive() {
		if request.Template == "" && !inherits {
			return wire.Space{}, errors.New("name a template with --template; `yurt template list` shows them")
		}
		return s.api.Create(ctx, request, client.NoWait)
	}
	all, err := s.questions(ctx, &request)
	for questions := all; err == nil; {
		if err := s.askVariables(questions, request.Variables); err != nil {
			return wire.Space{}, err
		}
		var space wire.Space
		space, err = s.api.Create(ctx, request, client.NoWait)
		problem, ok := errors.AsType[*wire.Problem](err)
		if !ok {
			return space, err
		}
		if questions = atFault(all, problem); len(questions) > 0 {
			s.Errorf("%s", problem.Fields)
			err = nil
		} else if len(all) > 0 && len(problem.Fields) == 1 && problem.Fields["name"] != "" {
			s.Errorf("%s", problem.Fields)
			request.Name, err = s.Ask("Name: ")
		}
	}
	return wire.Space{}, err
}

// questions settles the request's template, and returns the variables to ask for.
func (s *session) questions(ctx context.Context, request *wire.NewSpace) (_ []wire.Variable, err error) {
	guided := request.Template == ""
	if guided {
		if request.Template, err = s.askTemplate(ctx); err != nil {
			return nil, err
		}
	}
	template, err := s.api.Template(ctx, request.Template, request.Version)
	preset := template.Preset(request.Preset)
	return slices.DeleteFunc(template.Variables, func(v wire.Variable) bool {
		return request.Variables[v.Name] != nil || preset.Values[v.Name] != nil || !guided && !v.Required
	}), err
}

func (s *session) askTemplate(ctx context.Context) (string, error) {
	templates, err := s.api.Templates(ctx)
	if err != nil {
		return "", err
	}
	templates = slices.DeleteFunc(templates, func(t wire.Template) bool { return t.Deprecated != "" || t.Published == 0 })
	if len(templates) == 0 {
		return "", errors.New("there is no template yet; an admin adds one with `yurt template install` or `yurt template import`")
	}
	for i, template := range templates {
		s.Notef("%3d  %-20s %s", i+1, template.Name, template.Description)
	}
	for {
		answer, err := s.Ask(fmt.Sprintf("Template [%s]: ", templates[0].Name))
		if err != nil {
			return "", err
		}
		answer = cmp.Or(strings.TrimSpace(answer), templates[0].Name)
		if slices.ContainsFunc(templates, func(t wire.Template) bool { return strings.EqualFold(t.Name, answer) }) {
			return answer, nil
		}
		if number, _ := strconv.Atoi(answer); number >= 1 && number <= len(templates) {
			return templates[number-1].Name, nil
		}
		s.Errorf("type a name or a number from the list")
	}
}

func (s *session) askVariables(variables []wire.Variable, values wire.Values) error {
	for _, variable := range variables {
		if variable.Description != "" {
			s.Notef("%s", variable.Description)
		}
		answer, err := s.Ask(fmt.Sprintf("%s (%s)%s: ", cmp.Or(variable.Label, variable.Name), variableRules(variable),
			when(variable.Multiline, ", ended by an empty line")))
		for line := answer; variable.Multiline && line != "" && err == nil; {
			if line, err = s.Ask(""); line != "" {
				answer += "\n" + line
			}
		}
		if delete(values, variable.Name); err == nil && answer != "" {
			err = setValue(values, variable.Name, answer)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
