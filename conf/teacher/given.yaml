_target_: components.teachers.teacher.DatasetTeacher
