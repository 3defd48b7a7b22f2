package hooks

import (
	"encoding/json"
	"os"
	"slices"

	"c4o/spec"
)

const skillsVersion = 1

// skillsFile lets a skill's guards outlive a restart of the engine. It holds no
// option values: those come from the plugin's current Source.
type skillsFile struct {
	Version int             `json:"version"`
	Skills  []*invokedSkill `json:"skills"`
}

type invokedSkill struct {
	Name   string      `json:"name"`
	Plugin string      `json:"plugin"`
	Dir    string      `json:"dir"`
	Hooks  []spec.Hook `json:"hooks"`
	Spent  []int       `json:"spent,omitempty"` // the "once" hooks that have run

	handlers []*handler
}

// AddSkill starts a skill's frontmatter hooks for the rest of a session.
// Invoking the skill again does not double them.
func (e *Engine) AddSkill(sessionID, skill string, source Source) {
	if len(source.Hooks) == 0 {
		return
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	s := e.session(sessionID)
	added := &invokedSkill{Name: skill, Plugin: source.Plugin, Dir: source.Scope.SkillDir, Hooks: source.Hooks}
	added.bind(source)
	s.skills = append(slices.DeleteFunc(s.skills, func(known *invokedSkill) bool { return known.Name == skill }), added)
	s.collectHandlers()
	s.saveSkills()
}

// Fork starts the skill hooks of one session in a copy of it, whose history holds the same skills.
func (e *Engine) Fork(originID, sessionID string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	s := e.session(sessionID)
	for _, skill := range e.session(originID).skills {
		copied := *skill
		copied.Spent = slices.Clone(skill.Spent)
		s.skills = append(s.skills, &copied)
	}
	s.bindSkills(e.sources)
	s.saveSkills()
}

func (k *invokedSkill) bind(plugin Source) {
	plugin.Scope.SkillDir, plugin.Hooks = k.Dir, k.Hooks
	k.handlers = newHandlers(plugin, true)
	for _, h := range k.handlers {
		h.spent.Store(slices.Contains(k.Spent, h.index))
	}
}

// bindSkills follows a change of plugins: a skill's hooks rest while its plugin is not active.
func (s *session) bindSkills(sources []Source) {
	for _, skill := range s.skills {
		skill.handlers = nil
		if i := slices.IndexFunc(sources, func(source Source) bool { return source.Plugin == skill.Plugin }); i >= 0 {
			skill.bind(sources[i])
		}
	}
	s.collectHandlers()
}

func (s *session) collectHandlers() {
	s.handlers = nil
	for _, skill := range s.skills {
		s.handlers = append(s.handlers, skill.handlers...)
	}
}

// spend retires a "once" hook.
func (e *Engine) spend(s *session, h *handler) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	h.spent.Store(true)
	for _, skill := range s.skills {
		if slices.Contains(skill.handlers, h) {
			skill.Spent = append(skill.Spent, h.index)
			s.saveSkills()
		}
	}
}

func (s *session) skillsPath() string { return inFolder(s.dir, "skills.json") }

func (s *session) loadSkills() {
	var file skillsFile
	data, err := os.ReadFile(s.skillsPath())
	if err != nil {
		return
	}
	err = json.Unmarshal(data, &file)
	if s.newerSkillsFile = file.Version > skillsVersion; err == nil && !s.newerSkillsFile {
		s.skills = slices.DeleteFunc(file.Skills, func(skill *invokedSkill) bool { return skill == nil })
	}
}

// saveSkills may fail quietly: the hooks still hold until a restart.
func (s *session) saveSkills() {
	if data, err := compactLine(skillsFile{Version: skillsVersion, Skills: s.skills}); err == nil && !s.newerSkillsFile {
		_ = replaceFile(s.skillsPath(), data)
	}
}
