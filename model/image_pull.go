package model

// ImagePull says that the nodes are to hold a template's images, or are letting go of them.
type ImagePull struct {
	TemplateID  string `gorm:"primaryKey"`
	Namespace   string
	Attempt     int // counts the requests to pull
	Released    bool
	SecretPaths []string `gorm:"serializer:json"` // every Nomad Variable that may have been written for it
	Trouble     string   // why Nomad could not be made to agree
}

// ImagePull finds the pull of a template's images.
func (q Queries) ImagePull(templateID string) (*ImagePull, error) {
	return one[ImagePull](q.db.Where("template_id = ?", templateID), "pull of the images of template", templateID)
}

// ImagePulls lists them all.
func (q Queries) ImagePulls() ([]ImagePull, error) { return all[ImagePull](q.db) }

// AddImagePull stores a template's first pull.
func (tx *Tx) AddImagePull(pull *ImagePull) error {
	tx.announce(Changed{Subject: TemplateChanged, ID: pull.TemplateID})
	return tx.db.Create(pull).Error
}

// EditImagePull changes a pull as it is now.
func (tx *Tx) EditImagePull(templateID string, edit func(*ImagePull)) error {
	pull, err := tx.ImagePull(templateID)
	if err != nil {
		return err
	}
	edit(pull)
	tx.announce(Changed{Subject: TemplateChanged, ID: templateID})
	return tx.db.Save(pull).Error
}

// RemoveImagePull forgets a pull whose job is gone, unless it has been asked for again meanwhile.
func (tx *Tx) RemoveImagePull(pull *ImagePull) error {
	tx.announce(Changed{Subject: TemplateChanged, ID: pull.TemplateID})
	return tx.db.Where("attempt = ?", pull.Attempt).Delete(&ImagePull{TemplateID: pull.TemplateID}).Error
}
